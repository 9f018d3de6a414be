import { selector } from 'crawlpipe';
import fc from 'fast-check';
import { expect, test } from 'vitest';

// The engine rewrites paths and answers from shared lists. Here it must agree with the definitions, read literally.

interface Node {
  id: number;
  name: string;
  parent: Node | undefined;
}

const isInside = (node: Node, outer: Node): boolean =>
  node.parent !== undefined && (node.parent === outer || isInside(node.parent, outer));

const AXES: Record<string, (node: Node, from: Node) => boolean> = {
  self: (node, from) => node === from,
  child: (node, from) => node.parent === from,
  parent: (node, from) => from.parent === node,
  descendant: isInside,
  'descendant-or-self': (node, from) => node === from || isInside(node, from),
  ancestor: (node, from) => isInside(from, node),
  'ancestor-or-self': (node, from) => node === from || isInside(from, node),
  following: (node, from) => node.id > from.id && !isInside(node, from),
  preceding: (node, from) => node.id < from.id && !isInside(from, node),
  'following-sibling': (node, from) => node.parent === from.parent && node.id > from.id,
  'preceding-sibling': (node, from) => node.parent === from.parent && node.id < from.id,
};

const PREDICATES: Record<string, (node: Node, position: number, size: number) => boolean> = {
  '1': (_, position) => position === 1,
  '2': (_, position) => position === 2,
  'last() - 1': (_, position, size) => position === size - 1,
  'position() > 1': (_, position) => position > 1,
  'position() >= 1.5 and position() < last()': (_, position, size) => position >= 1.5 && position < size,
  'position() mod 2 = 1': (_, position) => position % 2 === 1,
  '@id mod 3': (node, position) => node.id % 3 === position,
  '@id mod 3 != 0': (node) => node.id % 3 !== 0,
};

const step = fc.record({
  slash: fc.constantFrom('/', '/', './/'),
  axis: fc.constantFrom(...Object.keys(AXES)),
  name: fc.constantFrom('a', 'b', '*'),
  predicates: fc.array(fc.constantFrom(...Object.keys(PREDICATES)), { maxLength: 2 }),
});
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

function treeOf(shape: [name: string, closes: number][]) {
  const nodes: Node[] = [{ id: 0, name: 'a', parent: undefined }];
  let [xml, open] = ['<a id="0">', nodes[0]!];
  for (const [name, closes] of shape) {
    nodes.push((open = { id: nodes.length, name, parent: open }));
    xml += `<${name} id="${open.id}">`;
    for (let count = 0; count < closes && open.parent; count++, open = open.parent) xml += `</${open.name}>`;
  }
  // Comments make the root large enough for the engine to remember answers about it.
  return { nodes, root: selector(xml + '<!---->'.repeat(130), { type: 'xml' }) };
}

function walk(nodes: Node[], start: Node[], steps: Step[]): Node[] {
  return steps.reduce((reached, { slash, axis, name, predicates }) => {
    const contexts =
      slash === '/' ? reached : nodes.filter((node) => reached.some((from) => AXES['descendant-or-self']!(node, from)));
    const found = contexts.flatMap((from) => {
      let list = nodes.filter((node) => AXES[axis]!(node, from) && (name === '*' || node.name === name));
      if (/^(?:ancestor|preceding)/.test(axis)) list.reverse();
      for (const text of predicates) list = list.filter((node, at, all) => PREDICATES[text]!(node, at + 1, all.length));
      return list;
    });
    return nodes.filter((node) => found.includes(node));
  }, start);
}

test('every axis gives what its definition says, in every use', () => {
  const shapes = fc.array(fc.tuple(fc.constantFrom('a', 'b'), fc.nat(2)), { maxLength: 16, size: 'max' });
  const property = fc.property(shapes, fc.array(step, { minLength: 1, maxLength: 3 }), (shape, drawn) => {
    // From the comments, which the model lacks, // would reach more along any other axis.
    const steps = drawn.map((each) => (each.axis === 'child' ? each : { ...each, slash: '/' as const }));
    const { nodes, root } = treeOf(shape);
    const path = steps
      .map(
        ({ slash, axis, name, predicates }) =>
          `${slash === '/' ? '' : slash}${axis}::${name}${predicates.map((text) => `[${text}]`).join('')}`,
      )
      .join('/');
    const ids = (list: Node[]) => list.map(({ id }) => String(id));
    const each = nodes.map((node) => walk(nodes, [node], steps));
    const elements = root.xpath('//*');
    expect(root.xpath(`//*/${path}/@id`).getAll(), path).toEqual(ids(walk(nodes, nodes, steps)));
    expect(elements.xpath(`${path}/@id`).getAll(), path).toEqual(ids(each.flat()));
    expect(elements.xpath(`count(${path})`).getAll().map(Number), path).toEqual(each.map((list) => list.length));
    expect(root.xpath(`//*[${path}]/@id`).getAll(), path).toEqual(ids(nodes.filter(({ id }) => each[id]!.length > 0)));
    const reachesLate = nodes.filter((node) => each[node.id]!.some(({ id }) => id > 4));
    expect(root.xpath(`//*[${path}/@id > 4]/@id`).getAll(), path).toEqual(ids(reachesLate));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
}, 60_000);
