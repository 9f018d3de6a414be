import type { Document } from './document.js';
import type { ResponseHeaders } from '../model/response.js';
import { firstText } from './readable-text.js';
import { typeOf, typeSet } from './tree/names.js';

/** The longest of these pages explain themselves in about 1,000 characters. */
const MOST_TEXT = 1500;
const MOST_NODES = 400;
const MOST_LINKS = 10;
const [A, SCRIPT, IFRAME, FORM, TITLE] = ['a', 'script', 'iframe', 'form', 'title'].map(typeOf);
const mayHoldMark = typeSet('script iframe form div meta');
const isCode = typeSet('script style');
const ATTRIBUTES = ['src', 'action', 'id', 'name'];
/** Akamai's refusal is a heading and three lines, with no script. */
const DENIAL = { nodes: 40, reference: /Reference #\d+\.[\da-f]+\.\d{10}\.[\da-f]+|errors\.edgesuite\.net/ };

/**
 * What only each service's own interstitial page has, in its scripts and attributes. Several of them add another
 * script to every page that they let through, and a captcha in a form is no refusal, so those marks are not here.
 */
const MARKS: Readonly<Record<string, RegExp>> = {
  Cloudflare:
    /\/challenge-platform\/\S{0,40}orchestrate\/|window\._cf_chl_opt|__cf_chl_(?:f_tk|jschl_tk__|captcha_tk__)=|^cf-browser-verification$/,
  Imperva: /_Incapsula_Resource\?(?:SWUDNSAI|CWUDNSAI)|distil_r_captcha/,
  DataDome: /\.captcha-delivery\.com/,
  PerimeterX: /^px-captcha$/,
  'AWS WAF': /window\.gokuProps/,
  Akamai:
    /^sec-(?:if-cpt-container|cpt-if)$|\/_sec\/(?:cp_challenge\/ak-challenge|verify\?provider=)|["'?&]bm-verify["'=]/,
  Sucuri: /sucuri_cloudproxy_js/,
  'DDoS-Guard': /\/ddos-guard\/(?:js-challenge\/|ddg-captcha-page\/|check\?context=)|check\.ddos-guard\.net/,
  Anubis: /^anubis_challenge$/,
  Vercel: /\/\.well-known\/vercel\/security\//,
  Amazon: /\/errors\/validateCaptcha/,
  'Alibaba Cloud': /acw_sc__v2|^aliyun_waf_aa$|_____tmd_____\/punish|\bvar arg1='[\dA-F]{40}'/,
  Jiasule: /__jsl_clearance/,
  SafeLine: /\/\.safeline\/(?:challenge|static)\//,
  Baidu: /\/static\/touch\/js\/mkdjump/,
  WeChat: /secitptpage\/verify/,
};

/** The name of the well-known bot check that this page is, if it is one. */
export function challengeIn(document: Document, headers: ResponseHeaders): string | undefined {
  if (headers['cf-mitigated'] === 'challenge') return 'Cloudflare';
  if (headers['x-amzn-waf-action'] !== undefined) return 'AWS WAF';
  if (document.size > MOST_NODES) return undefined;
  if (isAkamaiDenial(document)) return 'Akamai';
  if (!mayBeCheck(document) || !hasLittleText(document, MOST_TEXT)) return undefined;
  const code = codeIn(document);
  return Object.keys(MARKS).find((name) => code.some((text) => MARKS[name]!.test(text)));
}

function isAkamaiDenial(document: Document): boolean {
  if (document.size > DENIAL.nodes || firstText(document, TITLE!, document.size) !== 'Access Denied') return false;
  return DENIAL.reference.test(document.text(0));
}

/** Every other such page has a script, a frame or a form, and no menu. Most other pages are told by their first few links. */
function mayBeCheck(document: Document): boolean {
  let links = 0;
  let isActive = false;
  for (let node = 1; node < document.size && links <= MOST_LINKS; node++) {
    const type = document.type(node);
    if (type === A) links++;
    else isActive ||= type === SCRIPT || type === IFRAME || type === FORM;
  }
  return isActive && links <= MOST_LINKS;
}

function codeIn(document: Document): string[] {
  const code: string[] = [];
  for (let node = 1; node < document.size; node++) {
    if (!mayHoldMark(document.type(node))) continue;
    code.push(...ATTRIBUTES.flatMap((name) => document.attribute(node, name) ?? []));
    if (document.name(node) === 'script') code.push(document.text(node));
  }
  return code;
}

/** Whether a page has less text than `most` characters. It reads no further than it must. */
function hasLittleText(document: Document, most: number): boolean {
  let length = 0;
  for (let node = 1; node < document.size && length < most; node++) {
    if (isCode(document.type(node))) node = document.end(node) - 1;
    else if (document.isText(node)) length += document.text(node).trim().length;
  }
  return length < most;
}
