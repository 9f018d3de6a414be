import type { BrowserContext, Cookie } from 'playwright-core';
import type { Response } from '../../model/response.js';
import type { CookieJars } from '../cookie-jars.js';

type NewCookie = Parameters<BrowserContext['addCookies']>[0][number];
const SAME_SITE: Readonly<Record<string, Cookie['sameSite']>> = { strict: 'Strict', lax: 'Lax', none: 'None' };

/** Gives a tab the jar's cookies for a page's site. The function that it returns puts what changed into the jar. */
export async function shareCookies(
  session: BrowserContext,
  jars: CookieJars,
  jar: string | false,
  page: Response,
): Promise<() => Promise<void>> {
  const kept = jar === false ? [] : jars.ofSite(jar, page.url);
  const fromJar = kept.map((cookie): NewCookie => ({
    name: cookie.key,
    value: cookie.value,
    domain: cookie.hostOnly ? cookie.domain! : `.${cookie.domain}`,
    path: cookie.path!,
    expires: cookie.expires instanceof Date ? cookie.expires.getTime() / 1000 : -1,
    httpOnly: cookie.httpOnly,
    secure: cookie.secure,
    sameSite: SAME_SITE[cookie.sameSite ?? ''],
  }));
  // Cookies that the user gave in a header are in no jar, and the page's own requests need them too.
  const given = [...(page.request.headers.cookie ?? '').matchAll(/(?:^|; *)([^=;]+)=([^;]*)/g)]
    .filter(([, name]) => !kept.some((cookie) => cookie.key === name))
    .map(([, name = '', value = '']): NewCookie => ({ name, value, url: new URL('/', page.url).href }));
  // One by one, since a cookie that the browser refuses would take the whole batch with it.
  await Promise.allSettled([...fromJar, ...given].map((cookie) => session.addCookies([cookie])));
  if (jar === false) return async () => {};

  const before = await byPlace(session);
  return async () => {
    const after = await byPlace(session);
    const keep = (cookie: Cookie): void =>
      jars.set(jar, setCookieLine(cookie), `https://${cookie.domain.replace(/^\./, '')}/`);
    for (const [place, cookie] of before) if (!after.has(place)) keep({ ...cookie, expires: 0 });
    for (const [place, cookie] of after) if (JSON.stringify(before.get(place)) !== JSON.stringify(cookie)) keep(cookie);
  };
}

async function byPlace(session: BrowserContext): Promise<Map<string, Cookie>> {
  const cookies = await session.cookies();
  return new Map(cookies.map((cookie) => [`${cookie.domain} ${cookie.path} ${cookie.name}`, cookie]));
}

function setCookieLine({ name, value, domain, path, expires, httpOnly, secure, sameSite }: Cookie): string {
  return [
    `${name}=${Buffer.from(value).toString('latin1')}`,
    `Path=${path}`,
    `SameSite=${sameSite}`,
    domain.startsWith('.') && `Domain=${domain}`,
    expires >= 0 && `Expires=${new Date(expires * 1000).toUTCString()}`,
    httpOnly && 'HttpOnly',
    secure && 'Secure',
  ]
    .filter(Boolean)
    .join('; ');
}
