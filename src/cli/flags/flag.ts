import { type Command, Option } from 'commander';
import { usageError } from '../../index.js';
import { filled, type Reader, readFlag } from './values.js';

/** Flags under the headings that `--help` shows them with. A flag that commands share has one heading in all. */
export type FlagGroups = Readonly<Record<string, readonly Option[]>>;

/** A switch, or a flag whose value `read` checks. Given twice, the last one counts. */
export function flag(syntax: string, help: string, read: Reader<unknown> = filled): Option {
  const option = new Option(syntax, help);
  return option.required ? option.argParser((text) => readFlag(option.long!, read, text)) : option;
}

/** A flag that says what to crawl or keep, so that a second one would silently lose what the first asked for. */
export function single(syntax: string, help: string, advice: string, read: Reader<unknown> = filled): Option {
  const option = new Option(syntax, help);
  return option.argParser<unknown>((text, earlier) => {
    if (earlier !== undefined) throw usageError(`${option.long} is given twice. ${advice}`);
    return readFlag(option.long!, read, text);
  });
}

/** A flag whose values gather in a list. */
export function repeated(syntax: string, help: string, read: Reader<unknown> = filled): Option {
  const option = new Option(syntax, `${help}; repeats`);
  return option.argParser<unknown[]>((text, earlier) => [...(earlier || []), readFlag(option.long!, read, text)]);
}

/** The groups, after one more that takes the named flags out of them. */
export function withFirst(heading: string, names: readonly string[], groups: FlagGroups): FlagGroups {
  const all = Object.values(groups).flat();
  const first = names.flatMap((name) => all.filter(({ long }) => long === name));
  const rest = Object.entries(groups).map(([own, options]) => [own, options.filter((one) => !first.includes(one))]);
  return { [heading]: first, ...(Object.fromEntries(rest) as FlagGroups) };
}

export function withFlags(command: Command, groups: FlagGroups): Command {
  for (const [heading, options] of Object.entries(groups)) {
    for (const option of options) command.addOption(option.helpGroup(`${heading}:`));
  }
  return command;
}
