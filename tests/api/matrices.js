// Plain JavaScript, because pages import it too.

/** The matrix that rotates a vector by `places`. Its k-th power rotates by k times as many. */
export function rotation(size, places = 1) {
  const data = new Float32Array(size * size);
  for (let row = 0; row < size; row++) data[row * size + ((row + places) % size)] = 1;
  return { dtype: 'float32', shape: [size, size], data };
}
