import { ScriptError } from '../scripts/command.ts';

export function parseCount(option: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new ScriptError(`${option} takes whole numbers from 1, not "${text}".`);
}
