import { Request, Response } from 'crawlpipe';
import { buildTree } from '#src/document/build';
import { contentOf } from '#src/document/content';
import { Document } from '#src/document/document';

export const URL_OF_PAGE = 'http://site.test/dir/page';

/** UTF-8 text in which `{D6 D0}` stands for raw bytes. */
export function bytes(text: string): Buffer {
  const parts = text.split(/\{([\dA-F ]+)\}/);
  return Buffer.concat(
    parts.map((part, index) => Buffer.from(index % 2 ? part.replaceAll(' ', '') : part, index % 2 ? 'hex' : 'utf8')),
  );
}

export function responseOf(body: string | Buffer, headers: Record<string, string> = { 'content-type': 'text/html' }) {
  return new Response({
    request: new Request({ url: URL_OF_PAGE }),
    headers,
    body: typeof body === 'string' ? bytes(body) : body,
  });
}

export function documentOf(response: Response): Document {
  const { encoding, syntax } = contentOf(response);
  const tree = buildTree(response.body, encoding, syntax);
  return new Document(tree, response.body, { url: response.url, encoding });
}
