import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { type Logger, printable } from '../index.js';
import { paint, printableJson, type Style } from './text.js';

type Level = 'debug' | 'info' | 'warn' | 'error';

const RANKS: Record<Level, number> = { debug: 0, info: 1, warn: 2, error: 3 };
const CLEAR_LINE = '\r\x1b[K';

export interface TerminalFlags {
  quiet?: boolean;
  verbose?: boolean;
  logFormat?: 'text' | 'json';
}

/** All that the command says on stderr: messages as text or JSON, and a live line that keeps out of their way. */
export class Terminal implements Logger {
  #lowest: Level = 'info';
  #isJson = false;
  #hasLiveLine = false;
  #spider: string | undefined;

  configure({ quiet, verbose, logFormat }: TerminalFlags): void {
    this.#lowest = quiet ? 'error' : verbose ? 'debug' : 'info';
    this.#isJson = logFormat === 'json';
  }

  /** A terminal for one spider among several: its messages have the name, and it has no live line. */
  forSpider(name: string): Terminal {
    const terminal = new Terminal();
    terminal.#lowest = this.#lowest;
    terminal.#isJson = this.#isJson;
    terminal.#spider = name;
    return terminal;
  }

  shows(level: Level): boolean {
    return RANKS[level] >= RANKS[this.#lowest];
  }

  get canRedraw(): boolean {
    if (this.#spider !== undefined) return false;
    return process.stderr.isTTY && process.env.TERM !== 'dumb' && !this.#isJson && this.shows('info');
  }

  debug(message: string, fields?: object): void {
    this.#log('debug', message, fields, 'dim');
  }

  /** `fields` are added to the line in JSON logs. */
  info(message: string, fields?: object): void {
    this.#log('info', message, fields);
  }

  warn(message: string, fields?: object): void {
    this.#log('warn', message, fields, 'yellow');
  }

  error(message: string): void {
    this.#log('error', message, undefined, 'red');
  }

  /** Replaces the live line. It must fit the terminal's width, and the next message erases it. */
  redraw(line: string): void {
    process.stderr.write(`\r${line}\x1b[K`);
    this.#hasLiveLine = true;
  }

  erase(): void {
    if (this.#hasLiveLine) process.stderr.write(CLEAR_LINE);
    this.#hasLiveLine = false;
  }

  /** Keeps stdout for items: a spider's `console.log` goes to stderr, and items on a terminal erase the live line. */
  guardStdout(): void {
    const messages = new Writable({
      decodeStrings: false,
      write: (text: string, _encoding, done) => {
        this.#write('info', text.trimEnd(), { event: 'console' }, (line) => line);
        done();
      },
    });
    Object.assign(console, new Console(messages));
    if (!process.stdout.isTTY) return;
    const write = process.stdout.write.bind(process.stdout) as (...args: unknown[]) => boolean;
    process.stdout.write = (...args: unknown[]): boolean => {
      this.erase();
      return write(...args);
    };
  }

  #log(level: Level, message: string, fields: object | undefined, style?: Style): void {
    if (!this.shows(level)) return;
    this.#write(level, message, fields, (text) => {
      if (style === undefined) return text;
      return level === 'debug'
        ? paint(process.stderr, style, text)
        : `${paint(process.stderr, style, 'crawlpipe:')} ${text}`;
    });
  }

  #write(level: Level, message: string, fields: object | undefined, dress: (text: string) => string): void {
    this.erase();
    const text = printable(message);
    const spider = this.#spider;
    const line = this.#isJson
      ? printableJson(JSON.stringify({ time: new Date(), level, spider, message: text, ...fields }))
      : dress(spider === undefined ? text : `[${printable(spider)}] ${text}`);
    process.stderr.write(`${line}\n`);
  }
}
