/** The same for names that differ only in case or spacing. A field goes to such a column if none has its exact name. */
export function looseName(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replaceAll(/[\s_-]+/g, '_');
}
