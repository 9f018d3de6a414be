/**
 * Runs in a frame, and gives its HTML as the reader sees it: each open shadow root in its host's place, and after each of
 * `frames`, the markup given for it. For a frame that is itself part of a page, it gives the body, with whole URLs.
 */
export const COMPOSE = String.raw`({ frames, isInner }) => {
  const BLOCKS = 'address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr ' +
    'li main menu nav ol p pre section table ul';
  const ENDS_ITS_PARENT = { p: BLOCKS.split(' '), a: ['a'] };
  const SHOWN_AS = frames.length > 0 || isInner ? { frameset: 'div', frame: 'iframe' } : {};
  const framed = new Map(frames);
  const inert = document.implementation.createHTMLDocument('');
  const escaped = (text) => Object.assign(inert.createElement('b'), { textContent: text }).innerHTML;
  const whole = (address) => (URL.canParse(address, document.baseURI) ? new URL(address, document.baseURI).href : address);

  // Only the elements above something that outerHTML would lose are written one by one.
  const opened = new Set();
  const open = (node) => {
    for (; node && !opened.has(node); node = node.parentNode ?? node.host) opened.add(node);
  };
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll('*')) {
      const name = element.localName;
      if (element.shadowRoot) roots.push(element.shadowRoot);
      const isSlot = name === 'slot' && root !== document;
      const isMisnested = Object.hasOwn(ENDS_ITS_PARENT, name) && element.querySelector(ENDS_ITS_PARENT[name].join());
      if (element.shadowRoot || isSlot || isMisnested || framed.has(element) || Object.hasOwn(SHOWN_AS, name)) open(element);
      if (isInner && /^(a|area|img|source|form|video|audio)$/.test(name)) pinAddresses(element);
    }
  }

  function pinAddresses(element) {
    for (const attribute of element.attributes) {
      if (/^(href|src|action|data-src|data-original)$/.test(attribute.name)) attribute.value = whole(attribute.value);
      else if (attribute.name.endsWith('srcset'))
        attribute.value = attribute.value.replace(/(?<=^\s*|,\s+|\d[wx],)[^\s,]\S*[^\s,]/g, whole);
    }
  }

  function childrenOf(element) {
    // Children that no slot shows are kept, since they may hold data.
    if (element.shadowRoot) return [...element.shadowRoot.childNodes, ...[...element.childNodes].filter((child) => !child.assignedSlot)];
    const assigned = element.localName === 'slot' ? element.assignedNodes?.() : undefined;
    return assigned?.length ? assigned : [...element.childNodes];
  }

  function write(node) {
    if (node.nodeType === Node.TEXT_NODE) return escaped(node.data);
    if (node.nodeType === Node.COMMENT_NODE) return '<!--' + node.data + '-->';
    if (node.nodeType !== Node.ELEMENT_NODE) return '';
    if (!opened.has(node)) return node.outerHTML;
    const name = node === document.body ? 'body' : Object.hasOwn(SHOWN_AS, node.localName) ? SHOWN_AS[node.localName] : node.localName;
    const attributes = [...node.attributes].map(({ name, value }) => ' ' + name + '="' + escaped(value).replaceAll('"', '&quot;') + '"');
    let inner = name === 'iframe' ? '' : childrenOf(node).map(write).join('');
    // Scripts can nest what the parser would part again, unless one of a few old elements stands between.
    if (Object.hasOwn(ENDS_ITS_PARENT, name) && new RegExp('<(' + ENDS_ITS_PARENT[name].join('|') + ')[ >]').test(inner))
      inner = '<marquee>' + inner + '</marquee>';
    return '<' + name + attributes.join('') + '>' + inner + '</' + name + '>' + (framed.get(node) ?? '');
  }

  if (isInner) {
    const content = document.body ? childrenOf(document.body).map(write).join('') : '';
    return content.trim() && '<div data-frame="' + escaped(location.href).replaceAll('"', '&quot;') + '">' + content + '</div>';
  }
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
  return doctype + (document.documentElement ? write(document.documentElement) : '');
}`;
