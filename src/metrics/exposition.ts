export type Labels = Readonly<Record<string, string | undefined>>;

export interface Sample {
  readonly value: number;
  readonly labels?: Labels;
  /** Added to the family's name, for the parts of a histogram. */
  readonly suffix?: string;
}

export interface Family {
  /** Without the prefix `crawlpipe_`. */
  readonly name: string;
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly help: string;
  readonly samples: readonly Sample[];
}

/** Prometheus's text format. Families of one name are written as one, as the format demands. */
export function exposition(families: readonly Family[]): string {
  const lines = new Map<string, string[]>();
  for (const { name: short, type, help, samples } of families) {
    const name = `crawlpipe_${short}`;
    if (!lines.has(name)) lines.set(name, [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`]);
    for (const { value, labels = {}, suffix = '' } of samples)
      lines.get(name)!.push(`${name}${suffix}${labelText(labels)} ${value}`);
  }
  return `${[...lines.values()].flat().join('\n')}\n`;
}

function labelText(labels: Labels): string {
  const pairs = Object.entries(labels).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}="${value.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  );
  return pairs.length === 0 ? '' : `{${pairs.join(',')}}`;
}
