import { Command, CommanderError } from 'commander';
import { usageError } from '../index.js';
import { crawlCommand } from './commands/crawl.js';
import { describeError } from './describe-error.js';
import { EXIT, isUsageError } from './exit.js';
import { CRAWL_FLAGS, type CrawlFlags } from './flags/crawl-flags.js';
import { ARG_FLAG, CONFIG_FLAGS, FETCH_FLAGS } from './flags/fetch-flags.js';
import { flag, withFirst, withFlags } from './flags/flag.js';
import { httpUrl, integer, json, oneOf } from './flags/values.js';
import { COMMON_FLAGS, EXAMPLES } from './help.js';
import { ownPackage } from './own-package.js';
import { joinEvery } from './recrawl/round-process.js';
import { Terminal } from './terminal.js';

/** Runs one command line, and resolves to its exit code. It never rejects. */
export async function runProgram(args: readonly string[]): Promise<number> {
  const terminal = new Terminal();
  let code: number = EXIT.ok;
  const program = new Command('crawlpipe')
    .description("A web crawler with Scrapy's model, for TypeScript. Items go to stdout, and all else to stderr.")
    .version(ownPackage().version)
    .addHelpText('after', EXAMPLES.crawlpipe)
    .configureOutput({ outputError() {} })
    .hook('preAction', (_program, command) => terminal.configure(command.opts<CrawlFlags>()))
    .exitOverride();
  addCommands(program, terminal, (result) => (code = result));

  try {
    await program.parseAsync(args, { from: 'user' });
    return code;
  } catch (thrown) {
    const isHelp = thrown instanceof CommanderError && /help|version/.test(thrown.code);
    if (isHelp) return thrown.exitCode === 0 ? EXIT.ok : EXIT.usage;
    const error = thrown instanceof CommanderError ? asUsageError(thrown, args) : thrown;
    const message = describeError(error);
    terminal.error(isUsageError(error) ? message.replaceAll(/\n *\^? */g, ' ').trimEnd() : message);
    return isUsageError(error) ? EXIT.usage : EXIT.failed;
  }
}

/** All commands but `crawl`, whose start-up counts most, load only when they are used. */
function addCommands(program: Command, terminal: Terminal, setCode: (code: number) => void): void {
  const add = (name: keyof typeof EXAMPLES, summary: string): Command =>
    program.command(name).description(summary).addHelpText('after', EXAMPLES[name]);
  const savedPageUrl = flag('--url <url>', 'the URL that a saved page came from', httpUrl);
  const asJson = flag('--json', 'print JSON');

  withFlags(add('crawl', 'crawl from URLs, or run a spider'), withFirst('Most used', COMMON_FLAGS, CRAWL_FLAGS))
    .usage('[spider] [urls...] [options]')
    .argument('[targets...]', "a spider's file or name, start URLs, or both")
    .action(async (targets, flags) => {
      if (flags.every !== undefined && !joinEvery())
        return setCode(await (await import('./recrawl/every.js')).everyCommand(flags.every, terminal));
      const command = flags.all ? (await import('./commands/crawl-all.js')).crawlAllCommand : crawlCommand;
      setCode(await command(targets, flags, terminal));
    });

  add('new', 'make a small typed project')
    .argument('<dir>', 'the folder to make it in')
    .action(async (dir) => (await import('./commands/scaffold.js')).newCommand(dir, terminal));

  add('generate', 'add a spider to the project')
    .argument('<name>', "the spider's name")
    .argument('<domain>', 'the domain to crawl, or a URL to start from')
    .addOption(
      flag('-t, --template <kind>', 'basic (the default), crawl or sitemap', oneOf('basic', 'crawl', 'sitemap')),
    )
    .action(async (name, domain, flags) => {
      (await import('./commands/scaffold.js')).generateCommand(name, domain, flags, terminal);
    });

  add('list', "name the project's spiders").action(async () => (await import('./commands/list.js')).listCommand());

  withFlags(add('shell', 'try selectors on a page'), {
    Options: [savedPageUrl],
    Settings: CONFIG_FLAGS,
    Fetching: FETCH_FLAGS,
  })
    .argument('[page]', 'a URL or a saved page')
    .action(async (page, flags) => (await import('./commands/shell.js')).shellCommand(page, flags, terminal));

  const callbackFlags = [
    flag('-c, --callback <name>', 'the callback to run (parse)'),
    flag('--data <json>', 'what the callback finds in page.data', json),
  ];
  withFlags(add('parse', 'run one callback on one page'), {
    Options: [...callbackFlags, savedPageUrl, asJson],
    Settings: [ARG_FLAG, ...CONFIG_FLAGS],
    Fetching: FETCH_FLAGS,
  })
    .argument('<spider>', "a spider's file or name")
    .argument('<page>', 'a URL or a saved page')
    .action(async (spider, page, flags) => {
      setCode(await (await import('./commands/parse.js')).parseCommand(spider, page, flags, terminal));
    });

  add('status', 'show how far a job is')
    .argument('<job>', 'a folder, or redis://host:port/name')
    .addOption(asJson)
    .action(async (job, flags) => (await import('./commands/status.js')).statusCommand(job, flags));

  add('search', 'search what was crawled into a .sqlite file or an index')
    .argument('<file>', 'the file or the opensearch+https:// address that -o wrote')
    .argument('<query...>', 'the words to find')
    .addOption(flag('-n, --limit <n>', 'the most hits to show (10)', integer(1)))
    .addOption(flag('--json', 'print JSON Lines, best first'))
    .action(async (file, words, flags) => {
      await (await import('./commands/search.js')).searchCommand(file, words.join(' '), flags, terminal);
    });
}

function asUsageError({ code, message }: Error & { code: string }, [first = '']: readonly string[]): Error {
  const meantCrawl = code === 'commander.unknownCommand' && /[./]/.test(first);
  const [problem = '', suggestion] = message.replace(/^error: /, '').split('\n');
  const advice = meantCrawl ? `Did you mean: crawlpipe crawl ${first}` : (suggestion?.slice(1, -1) ?? 'See --help.');
  // The value of an unknown `--flag=value` may be a secret.
  return usageError(`${problem.replace(/^(unknown option '[^=]*)=.*/, "$1'").replace(/\.$/, '')}. ${advice}`);
}
