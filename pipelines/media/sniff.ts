/** Whether some bytes begin as a web page does: what a server sends in a file's place to refuse it, or to ask for a login. */
export function isWebPage(bytes: Buffer): boolean {
  const start = bytes.toString('utf8', 0, 512).trimStart();
  return /^(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|script|title|meta)[\s>]/i.test(start);
}
