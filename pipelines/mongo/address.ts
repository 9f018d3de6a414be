import { usageError } from '../../src/index.js';

/** The parts of a connection string. `URL` cannot read one that has several hosts. */
export interface Address {
  readonly scheme: string;
  /** `user:password@`, or nothing. */
  readonly login: string;
  readonly hosts: string;
  readonly path: string;
  /** With its `?`. It may hold secrets too. */
  readonly query: string;
}

/** No message shows the string: where it is malformed, any part of it may be the password. */
export function parseAddress(uri: string): Address {
  const parts = /^(mongodb(?:\+srv)?:\/\/)([^/?@]*@)?([^/?]+)\/?([^?]*)(\?.*)?$/s.exec(uri);
  if (parts === null) throw usageError('a MongoDB address starts with mongodb:// or mongodb+srv:// and a host.');
  const [, scheme = '', login = '', hosts = '', path = '', query = ''] = parts;
  if (`${hosts}${path}`.includes('@') || /[?&][^=&?]*@/.test(query) || !hosts.split(',').every(isHost)) {
    throw usageError(
      'the MongoDB address is malformed. In a user name or a password, write @ as %40, / as %2F, ? as %3F and % as %25.',
    );
  }
  return { scheme, login, hosts, path, query };
}

function isHost(host: string): boolean {
  return /^(?:\[[^\]]+\]|[^:\s]+)(?::\d+)?$/.test(host);
}

export function decodeName(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch (error) {
    throw usageError(`"${name}" in the MongoDB address has a stray %. Write it as %25.`, { cause: error });
  }
}

/** Splits `mongodb://host/database.collection`. A collection's name may hold dots; a database's may not. */
export function splitTarget(target: string): { uri: string; collection: string } {
  const { scheme, login, hosts, path, query } = parseAddress(target);
  const [, database, collection] = /^([^./]+)\.(.+)$/s.exec(path) ?? [];
  if (database === undefined || collection === undefined)
    throw usageError(`a MongoDB output names a database and a collection, as in ${scheme}${hosts}/blog.posts.`);
  return { uri: `${scheme}${login}${hosts}/${database}${query}`, collection: decodeName(collection) };
}
