import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json } from '../model/json.js';
import type { Request } from '../model/request.js';
import type { Item } from '../model/sink.js';
import type { Page, PageData } from './page.js';
import type { Directive } from './directive.js';

// The type checker's view of a spider: what its callbacks yield, and whether their requests fit one another.

type Each<Result> = Result extends string
  ? Result
  : Result extends AsyncIterable<infer Value> | Iterable<infer Value>
    ? Value
    : Result;

/** Everything that a callback, or a union of them, can yield or return. */
export type Yielded<Callback> = Callback extends (...args: never[]) => infer Result
  ? unknown extends Result
    ? never
    : Each<Each<Awaited<Result>>>
  : never;

type AnyRequest = Request<unknown, unknown, unknown>;
type Nothing = null | undefined | void;

/** The items among them. */
export type ItemsOf<Callback> = Exclude<Yielded<Callback>, AnyRequest | Directive | Nothing>;

/** The data that a callback asks for in its page's type. Without an annotation, any will do. */
export type DataFor<Callback> = Callback extends (page: Page<infer Data>, ...rest: never[]) => unknown
  ? [Data, PageData] extends [PageData, Data]
    ? unknown
    : Data
  : unknown;

/** A name that is only known to be a string is left to the check at run time. */
type NameProblem<Name, Callbacks> = Name extends keyof Callbacks | 'parse' | undefined
  ? never
  : string extends Name
    ? never
    : `there is no callback named ${Name & string}`;

type DataProblem<Name, Data, Callbacks> = Name extends keyof Callbacks
  ? [Data] extends [DataFor<Callbacks[Name]>]
    ? never
    : `the data does not fit the page of ${Name & string}`
  : never;

/** What is wrong with the requests among `Value`, in words, or `never`. */
export type RequestProblems<Value, Callbacks> =
  Value extends Request<infer Name, infer Data, infer Errback>
    ? NameProblem<Name | Errback, Callbacks> | DataProblem<Name, Data, Callbacks>
    : never;

export type RuleProblems<Rule, Callbacks> = Rule extends { callback: infer Name }
  ? Rule extends { data: infer Data }
    ? DataProblem<Name, Data, Callbacks> | JsonProblems<Data>
    : DataProblem<Name, undefined, Callbacks>
  : never;

/** An interface is never a `Json`, so objects are judged field by field, and only so deep since they may be recursive. */
export type JsonProblems<Value, Depth extends unknown[] = []> = Value extends Json | undefined
  ? never
  : Depth['length'] extends 5
    ? never
    : Value extends CallableFunction | bigint | symbol
      ? 'data must be JSON, so a Date, URL, Map or the like must be given as text or a plain object'
      : Value extends readonly (infer Part)[]
        ? JsonProblems<Part, [...Depth, Part]>
        : Value extends object
          ? JsonProblems<Value[keyof Value], [...Depth, Value]>
          : never;

/** The `'post'` in `yield { kind: 'post' }` is inferred as a string, so which string it is must wait for run time. */
type Widened<T> = unknown extends T
  ? T
  : T extends string
    ? string
    : T extends number
      ? number
      : T extends boolean
        ? boolean
        : T extends Date
          ? T
          : { [Key in keyof T]: Widened<T[Key]> };

type ItemProblems<Item, Schema> = Item extends object
  ? Schema extends StandardSchemaV1
    ? Item extends Widened<StandardSchemaV1.InferInput<Schema>>
      ? never
      : 'an item does not fit the schema'
    : never
  : 'a callback must yield items, requests, retry() or stop()';

export type CallbackProblems<Callback, Callbacks, Schema> =
  | RequestProblems<Yielded<Callback>, Callbacks>
  | ItemProblems<ItemsOf<Callback>, Schema>;

/** `Own` is what the spider's own stages and listeners declare that they take: `Item` if they declare nothing. */
export type StageProblems<Items, Schema, Own> = Schema extends StandardSchemaV1
  ? never
  : Item extends Own
    ? never
    : [Items] extends [Widened<Own>]
      ? never
      : "an item does not fit the spider's own stages";

/**
 * `unknown` if there are no problems; else a type that nothing fits, and that spells them out in the error.
 * In a generic function the problems are not known yet. A conditional type would then refuse everything, while this
 * lookup is made with the widest key that it could have, `string`, and so leaves the checks to run time.
 */
export type Refuse<Problems> = { [none: string]: unknown; some: { problem: Problems } }[[Problems] extends [never]
  ? string
  : 'some'];
