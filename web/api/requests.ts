/** A copy with other settings. Any setting at all would reset what the caller says of the referrer. */
export function amended(request: Request, settings: RequestInit): Request {
  const { referrer, referrerPolicy } = request;
  return new Request(request, { referrer, referrerPolicy, ...settings });
}
