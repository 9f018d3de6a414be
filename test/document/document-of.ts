import { buildTree } from '#src/document/build';
import { Document } from '#src/document/document';

/** A page as if it had been served in `encoding` from `url`. */
export function documentOf(html: string, { url = 'https://site.test/blog/post?old=1', encoding = 'utf-8' } = {}) {
  const body = Buffer.from(html);
  return new Document(buildTree(body, 'utf-8', 'html'), body, { url, encoding });
}
