import { parse5 } from '../../libraries.js';
import { TEXT } from '../layout.js';
import { typeOf } from '../names.js';
import { Context } from './context.js';
import { readForeign, readSelect } from './islands.js';
import { MAX_FAST_DEPTH } from './open-elements.js';
import { Token } from './scanner.js';
import { endTablePart, isBetweenCells, startBetweenCells, startTablePart } from './tables.js';
import * as tags from './tags.js';
import { boundsScope, Rule, ruleOf } from './tags.js';
import { unsure } from './unsure.js';

const RUBY = typeOf('ruby');

/** The standard's "in body" rules, from `token` to the end of the part. */
export function readBody(context: Context, token: Token): void {
  const { open, scanner } = context;
  for (; token !== Token.End; token = scanner.next()) {
    if (context.afterBody >= 0 && resumesBody(context, token)) context.afterBody = -1;
    if (token === Token.Text) text(context);
    else if (token === Token.StartTag) {
      if (!isBetweenCells(context) || !startBetweenCells(context)) startTag(context);
    } else if (token === Token.EndTag) {
      if (scanner.type === tags.TEMPLATE && context.part === 'template') {
        return open.tablePart === tags.HTML && context.formatting.isEmpty ? undefined : unsure();
      }
      if (open.type === tags.COLGROUP && scanner.type !== tags.COL && scanner.type !== tags.TEMPLATE) open.close();
      endTag(context);
    } else if (token === Token.Comment) context.addComment(context.afterBody < 0 ? open.node : context.afterBody);
  }
}

function resumesBody({ scanner }: Context, token: Token): boolean {
  if (token === Token.Text) return scanner.spaceEnd() < scanner.end;
  return token === Token.EndTag || (token === Token.StartTag && scanner.type !== tags.HTML);
}

function text(context: Context): void {
  const { open, scanner } = context;
  if (tags.holdsOnlyTableParts(open.type) || open.type === tags.COLGROUP) {
    if (scanner.spaceEnd() === scanner.end) return context.addText(open.node);
    if (open.type === tags.COLGROUP) unsure();
  }
  context.formatting.reopen();
  open.place(context.draft.createLeaf(TEXT, scanner.start, scanner.end));
}

function startTag(context: Context): void {
  const { formatting, open, scanner } = context;
  const { type } = scanner;
  const rule = ruleOf(type);
  switch (rule) {
    case Rule.Formatting:
      if (type === tags.A && formatting.find(type) >= 0 && !formatting.end(type)) unsure();
      formatting.reopen();
      if (type === tags.NOBR && open.find(type, boundsScope) >= 0) unsure();
      return formatting.add(context.enter(), type);

    case Rule.Inline:
    case Rule.Button:
    case Rule.Option:
    case Rule.Embedded:
      if (rule === Rule.Button) open.close(open.find(type, boundsScope));
      if (rule === Rule.Option && open.type === tags.OPTION) open.close();
      formatting.reopen();
      context.enter();
      if (rule === Rule.Embedded) formatting.addMarker();
      return;

    case Rule.Block:
    case Rule.Paragraph:
    case Rule.Heading:
    case Rule.ListItem:
    case Rule.Preformatted:
      if (type === tags.LI) open.close(open.find(type, tags.boundsListItem));
      else if (rule === Rule.ListItem) open.close(open.findAny(tags.isDefinition, tags.boundsListItem));
      closeParagraph(context);
      if (rule === Rule.Heading && tags.isHeading(open.type)) open.close();
      context.enter();
      if (rule === Rule.Preformatted) scanner.skipLineBreak();
      return;

    case Rule.InlineVoid:
    case Rule.MetadataVoid:
    case Rule.Ruler:
      if (rule === Rule.InlineVoid) formatting.reopen();
      if (rule === Rule.Ruler) closeParagraph(context);
      context.add();
      return;

    case Rule.Table:
      if (open.find(tags.P, tags.boundsButtonScope) >= 0 && !isQuirky(context.doctype)) closeParagraph(context);
      context.enter();
      return;

    case Rule.Form:
      if (context.part === 'template') unsure();
      if (context.form >= 0) return;
      closeParagraph(context);
      context.form = context.enter();
      return;

    case Rule.RubyText:
      if (open.find(RUBY, boundsScope) >= 0) closeImplied(context);
      context.enter();
      return;

    case Rule.Select:
    case Rule.Foreign:
      formatting.reopen();
      return rule === Rule.Select ? readSelect(context) : readForeign(context);

    case Rule.Root:
      if (context.part === 'page') context.mergeInto(open.nodes[type === tags.HTML ? 0 : 1]!);
      else if (context.part === 'template') unsure();
      return;

    case Rule.TablePart:
      return startTablePart(context);
    case Rule.RawText:
      return context.addRawText();
    case Rule.Noscript:
      return readApart(context, context.add());
    case Rule.Template:
      return readApart(context, context.add(open.node));
    case Rule.Ignored:
      return;
    case Rule.Rare:
      unsure();
  }
}

function endTag(context: Context): void {
  const { formatting, open } = context;
  const { type } = context.scanner;
  switch (ruleOf(type)) {
    case Rule.Formatting:
      formatting.end(type);
      return;

    case Rule.Block:
    case Rule.Button:
    case Rule.Preformatted:
      return open.close(open.find(type, boundsScope));
    case Rule.ListItem:
      return open.close(open.find(type, type === tags.LI ? tags.boundsListScope : boundsScope));
    case Rule.Heading:
      return open.close(open.findAny(tags.isHeading, boundsScope));
    case Rule.Table:
    case Rule.TablePart:
      return endTablePart(context);

    case Rule.Paragraph:
      if (open.find(type, tags.boundsButtonScope) < 0) addForEndTag(context);
      return closeParagraph(context);

    case Rule.InlineVoid:
      if (type !== tags.BR) return;
      formatting.reopen();
      return addForEndTag(context);

    case Rule.Embedded:
      if (open.find(type, boundsScope) < 0) return;
      formatting.clearToMarker();
      return open.close(open.find(type, boundsScope));

    case Rule.Form: {
      const { form } = context;
      context.endForm();
      if (form < 0 || open.find(type, boundsScope) < 0) return;
      // What is open inside a form stays open.
      closeImplied(context);
      if (open.indexOf(form) >= 0) open.remove(open.indexOf(form));
      return;
    }

    case Rule.Root:
      if (open.find(tags.BODY, boundsScope) >= 0) context.afterBody = type === tags.BODY ? open.nodes[0]! : 0;
      return;

    default:
      open.close(open.find(type, tags.isSpecial));
  }
}

/** Reads the content of the `<noscript>` or `<template>` just added, which nothing around it affects. */
export function readApart(outer: Context, element: number): void {
  const part = outer.scanner.type === tags.TEMPLATE ? 'template' : 'noscript';
  if (outer.open.depth > MAX_FAST_DEPTH || (part === 'noscript' && outer.inNoscript)) unsure();
  if (part === 'noscript') outer.scanner.readRawText();
  const scanner = part === 'noscript' ? outer.scanner.inside() : outer.scanner;
  readBody(new Context(outer.draft, scanner, element, part, outer), scanner.next());
}

/** A stray `</p>` or `</br>` makes an empty element. */
function addForEndTag({ draft, open, part, scanner }: Context): void {
  if (part === 'template') unsure();
  open.place(draft.create(scanner.type, 0, 0));
}

function closeParagraph({ open }: Context): void {
  open.close(open.find(tags.P, tags.boundsButtonScope));
}

function closeImplied({ open }: Context): void {
  while (tags.endsByItself(open.type)) open.close();
}

/** In quirks mode a paragraph may hold a table. parse5 has the list of old doctypes that ask for that mode. */
function isQuirky(doctype: string): boolean {
  if (doctype === '' || /^<!doctype html>$/i.test(doctype)) return doctype === '';
  return parse5().parse(doctype).mode === parse5().html.DOCUMENT_MODE.QUIRKS;
}
