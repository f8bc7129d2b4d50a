/** A Markdown table that also reads well in a terminal. Columns of figures align right. */
export function formatTable(header: string[], rows: string[][]): string {
  const columns = header.map((title, i) => {
    const cells = rows.map((row) => row[i] ?? '');
    const width = Math.max(3, title.length, ...cells.map((cell) => cell.length));
    return { width, numeric: cells.every((cell) => /^[\d.e+×%\s()-]*$/.test(cell)) };
  });
  const line = (cells: string[]) => {
    const padded = columns.map(({ width, numeric }, i) =>
      numeric ? (cells[i] ?? '').padStart(width) : (cells[i] ?? '').padEnd(width),
    );
    return `| ${padded.join(' | ')} |`;
  };
  const rule = columns.map(({ width, numeric }) => (numeric ? ':' : '-').padStart(width, '-'));
  return [header, rule, ...rows].map(line).join('\n');
}
