import { PAGE_COUNT, POSTS, postsOnPage } from './posts.mjs';

export const BLOG = 'The Potting Shed';

export const escape = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

export const layout = (title, main, { language = 'en', charset = 'utf-8', head = '' } = {}) => `<!doctype html>
<html lang="${language}">
<head>
<meta charset="${charset}">
<title>${escape(title)}</title>
<link rel="alternate" type="application/rss+xml" href="/feed.xml">
<style>body { max-width: 40em; margin: 2em auto; font-family: sans-serif } img { max-width: 100% }</style>
${head}
</head>
<body>
<nav><a href="/">${BLOG}</a> | <a href="/latest">Latest</a> | <a href="/login">Log in</a></nav>
<main>
${main}
</main>
</body>
</html>
`;

const listPath = (number) => (number === 1 ? '/' : `/page/${number}`);

const entry = (post) => `<article class="post">
  <h2><a href="${post.path}">${escape(post.title)}</a></h2>
  <img src="${post.cover}" alt="" width="240">
  <p class="summary">${escape(post.text)}</p>
  ${post.id === 1 ? '<a href="/drafts/next">Coming next</a>' : ''}
</article>`;

export function listPage(number) {
  const newer = number > 1 ? `<a class="previous" rel="prev" href="${listPath(number - 1)}">Newer</a>` : '';
  const older = number < PAGE_COUNT ? `<a class="next" rel="next" href="${listPath(number + 1)}">Older</a>` : '';
  const title = number === 1 ? BLOG : `${BLOG}, page ${number}`;
  const entries = postsOnPage(number).map(entry).join('\n');
  return layout(title, `<h1>${title}</h1>\n${entries}\n<p class="pager">${newer} ${older}</p>`);
}

export function articlePage(post, origin) {
  const facts = {
    '@context': 'https://schema.org',
    '@type': 'BlogPosting',
    headline: post.title,
    datePublished: post.published,
    image: origin + post.cover,
    keywords: post.tags,
  };
  const head = `<meta property="og:title" content="${escape(post.title)}">
<meta property="og:image" content="${origin}${post.cover}">
<script type="application/ld+json">${JSON.stringify(facts)}</script>`;
  const related = POSTS.filter((other) => other !== post && other.tags[0] === post.tags[0]).slice(0, 2);
  const main = `<article>
  <h1>${escape(post.title)}</h1>
  <time class="date" datetime="${post.published}">${post.date}</time>
  <figure class="cover"><img src="..${post.cover}" alt=""></figure>
  <div class="content"><p>${escape(post.text)}</p></div>
  <ul>${post.tags.map((tag) => `<li class="tag">${tag}</li>`).join('')}</ul>
</article>
<aside>${related.map((other) => `<a class="related" href="${other.path}">${escape(other.title)}</a>`).join('<br>')}</aside>`;
  return layout(post.title, main, { ...post, head });
}

export const notePage = (title, text) => layout(title, `<h1>${title}</h1>\n<p>${text}</p>`);

export const loginPage = (token) =>
  layout(
    'Log in',
    `<h1>Log in</h1>
<p>The name and the password are both <code>demo</code>.</p>
<form id="login" method="post" action="/login">
  <input type="hidden" name="token" value="${token}">
  <label>Name <input name="username"></label>
  <label>Password <input name="password" type="password"></label>
  <button>Log in</button>
</form>`,
  );

export const membersPage = () =>
  layout(
    'Members',
    `<h1>Members</h1>
<ul>${['Seed swap in March', 'Grafting day in April'].map((event) => `<li class="event">${event}</li>`).join('')}</ul>`,
  );

/** Its list is empty until a browser runs the script. */
export const latestPage = () =>
  layout(
    'Latest',
    `<h1>Latest</h1>
<ul id="latest"></ul>
<script type="module">
  const { posts } = await (await fetch('/api/posts')).json();
  for (const post of posts) {
    const row = Object.assign(document.createElement('li'), { className: 'headline' });
    row.append(Object.assign(document.createElement('a'), { href: post.url, textContent: post.title }));
    document.querySelector('#latest').append(row);
  }
</script>`,
  );
