// oxfmt-ignore
export const AXES = [
  'ancestor', 'ancestor-or-self', 'attribute', 'child', 'descendant', 'descendant-or-self', 'following',
  'following-sibling', 'namespace', 'parent', 'preceding', 'preceding-sibling', 'self',
] as const;

export type Axis = (typeof AXES)[number];
export type Scalar = string | number | boolean;
export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';
export type Arithmetic = '+' | '-' | '*' | 'div' | 'mod';

export type NodeTest =
  | { readonly kind: 'node' | 'text' | 'comment' }
  | { readonly kind: 'instruction'; readonly target: string | undefined }
  | NameTest;

export interface NameTest {
  readonly kind: 'name';
  /** As written: `p`, `dc:title`, `dc:*` or `*`. */
  readonly name: string;
  /** The namespace that it must be in. Without one, the name is matched as the document writes it. */
  readonly namespace?: string | undefined;
}

export interface Step {
  readonly axis: Axis;
  readonly test: NodeTest;
  readonly predicates: readonly Expression[];
}

export interface Path {
  readonly kind: 'path';
  readonly from: 'root' | 'context' | Expression;
  readonly steps: readonly Step[];
}

export interface Call {
  readonly kind: 'call';
  readonly name: string;
  readonly args: readonly Expression[];
}

export interface Binary<Kind, Operator> {
  readonly kind: Kind;
  readonly operator: Operator;
  readonly left: Expression;
  readonly right: Expression;
}

/** Variables are replaced by their values as a query is parsed, so every expression has one known type. */
export type Expression =
  | { readonly kind: 'literal'; readonly value: Scalar }
  | { readonly kind: 'filter'; readonly nodes: Expression; readonly predicates: readonly Expression[] }
  | Binary<'logic', 'and' | 'or'>
  | Binary<'comparison', Comparison>
  | Binary<'arithmetic', Arithmetic>
  | Binary<'union', '|'>
  | Call
  | Path;

export function stepTo(axis: Axis, test: NodeTest = { kind: 'node' }): Step {
  return { axis, test, predicates: [] };
}

export function relativePath(steps: readonly Step[]): Path {
  return { kind: 'path', from: 'context', steps };
}

export const CONTEXT_NODE = relativePath([]);

/** What is wrong with a query, and at which character. */
export class XPathFault extends Error {
  readonly at: number;

  constructor(reason: string, at: number) {
    super(reason);
    this.at = at;
  }
}
