import type { Context } from './context.js';
import * as tags from './tags.js';
import { unsure } from './unsure.js';

const { boundsTableScope, CAPTION, COL, COLGROUP, isCell, isRowGroup, TABLE, TBODY, TR } = tags;

/** The start tag of a row, cell or other part of a table. Outside a table it means nothing. */
export function startTablePart(context: Context): void {
  const { open, formatting } = context;
  const { type } = context.scanner;
  if (open.tablePart === tags.HTML) return context.part === 'template' ? unsure() : undefined;
  leaveCell(context);

  if (type === COL) {
    if (open.type !== COLGROUP) {
      closeInside(context, open.find(TABLE, boundsTableScope));
      context.imply(COLGROUP);
    }
    context.add(open.node);
    return;
  }
  const row = isCell(type) ? open.find(TR, boundsTableScope) : -1;
  const group = row < 0 && (isCell(type) || type === TR) ? open.findAny(isRowGroup, boundsTableScope) : -1;
  closeInside(context, row >= 0 ? row : group >= 0 ? group : open.find(TABLE, boundsTableScope));
  if (open.type === TABLE && (isCell(type) || type === TR)) context.imply(TBODY);
  if (open.type !== TR && isCell(type)) context.imply(TR);
  context.enter(open.node);
  if (isCell(type) || type === CAPTION) formatting.addMarker();
}

/** The end tag of a table or of one of its parts. */
export function endTablePart(context: Context): void {
  const { open } = context;
  const { type } = context.scanner;
  const index = open.find(type, boundsTableScope);
  if (index < 0) {
    // parse5 and the standard disagree about a row group's stray end tag in a row.
    if (isRowGroup(type) && open.tablePart === TR) unsure();
    return;
  }
  leaveCell(context);
  open.close(index);
}

/** Whether table rules apply: a table is open, and the current element is in none of its cells. */
export function isBetweenCells({ open: { tablePart } }: Context): boolean {
  return tablePart !== tags.HTML && tablePart !== CAPTION && !isCell(tablePart);
}

/** Handles the start tags that are special between cells. Returns false for the rest, which follow the body's rules. */
export function startBetweenCells(context: Context): boolean {
  const { open, scanner } = context;
  const { type } = scanner;
  if (open.type === COLGROUP && type !== COL) {
    if (type === tags.TEMPLATE || type === tags.HTML) unsure();
    open.close();
  }
  if (type === tags.SCRIPT || type === tags.STYLE) context.addRawText(open.node);
  else if (type === tags.INPUT && isHidden(scanner.attribute('type') ?? '')) context.add(open.node);
  else if (type === tags.FORM) {
    if (context.part === 'template') unsure();
    if (context.form < 0) context.form = context.add(open.node);
  } else {
    if (type === TABLE) open.close(open.find(TABLE, boundsTableScope));
    return false;
  }
  return true;
}

function isHidden(inputType: string): boolean {
  return inputType.includes('&') ? unsure() : inputType.toLowerCase() === 'hidden';
}

/** A cell or caption takes its formatting with it. The caller closes the element. */
function leaveCell({ open, formatting }: Context): void {
  if (isCell(open.tablePart) || open.tablePart === CAPTION) formatting.clearToMarker();
}

function closeInside({ open }: Context, index: number): void {
  open.close(index + 1);
}
