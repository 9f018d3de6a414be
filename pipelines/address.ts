import { usageError } from '../src/index.js';

/** A kind of server. */
export interface Server {
  readonly title: string;
  readonly schemes: readonly string[];
}

/** The parts of a connection string. `URL` cannot read one that has several hosts. */
export interface Address {
  /** With its `://`. */
  readonly scheme: string;
  /** `user:password@`, or nothing. */
  readonly login: string;
  readonly hosts: string;
  readonly path: string;
  /** With its `?`. It may hold secrets too. */
  readonly query: string;
}

/** No message shows the string: where it is malformed, any part of it may be the password. */
export function parseAddress(uri: string, { title, schemes }: Server): Address {
  const parts = /^([a-z+]+:\/\/)([^/?#@]*@)?([^/?]+)\/?([^?]*)(\?.*)?$/s.exec(uri);
  const [, scheme = '', login = '', hosts = '', path = '', query = ''] = parts ?? [];
  if (!schemes.includes(scheme.slice(0, -3)))
    throw usageError(`an address of ${title} starts with ${schemes.join(':// or ')}:// and a host.`);
  const isMalformed = `${hosts}${path}`.includes('@') || /[?&][^=&?]*@/.test(query) || /%(?![\da-f]{2})/i.test(login);
  if (isMalformed || !hosts.split(',').every(isHost)) {
    const advice = 'In a user name or a password, write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25.';
    throw usageError(`the ${title} address is malformed. ${advice}`);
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
    throw usageError(`"${name}" in the address has a stray %. Write it as %25.`, { cause: error });
  }
}

/** Splits `scheme://host/database.table` at the first dot of its path. `what` is the server's word for a table. */
export function splitTarget(target: string, server: Server, what: string): { uri: string; table: string } {
  const { scheme, login, hosts, path, query } = parseAddress(target, server);
  const [, database, table] = /^([^./]+)\.(.+)$/s.exec(path) ?? [];
  if (database === undefined || table === undefined)
    throw usageError(`a ${server.title} output names a database and a ${what}, as in ${scheme}${hosts}/blog.posts.`);
  return { uri: `${scheme}${login}${hosts}/${database}${query}`, table: decodeName(table) };
}
