/** What `crawl --help` opens with. */
export const COMMON_FLAGS = [
  '--output',
  '--input',
  '--each',
  '--field',
  '--markdown',
  '--allow',
  '--deny',
  '--max-pages',
  '--max-depth',
  '--per-host',
  '--delay-ms',
  '--job',
];

/** What `--help` ends with, for the program and for each command. */
export const EXAMPLES = {
  crawlpipe: `
Examples:
  crawlpipe crawl https://blog.example/ | jq .title
  crawlpipe crawl https://blog.example/ --each .post --field title=h2 -o posts.csv
  crawlpipe shell https://blog.example/
  crawlpipe new blog
  crawlpipe crawl --help`,

  crawl: `
Examples:
  The URL and title of every page:
    crawlpipe crawl https://blog.example/ | jq .title

  Posts and their images, into a file and MongoDB, as a job that can resume:
    crawlpipe crawl https://blog.example/ --each .post --field 'title=h2' \\
      --field 'image_urls[]=img::attr(src)' --images-store images \\
      -o posts.jsonl -o mongodb://localhost/blog.posts --job jobs/blog

  A list of pages, as text to search:
    crawlpipe crawl -i urls.csv --markdown -o pages.sqlite

  A spider, with an argument and a report:
    crawlpipe crawl blog.ts -a tag=travel -o posts.csv --report report.html

  Every spider of the project, each for an hour at most:
    crawlpipe crawl --all -o 'output/{spider}.jsonl' --job 'jobs/{spider}' --max-time 1h

Exit codes:
  0    the crawl ended as expected
  1    an output or job failed, a callback threw, too many pages failed,
       an expectation was missed, or no start URL could be fetched
  2    wrong usage
  130  interrupted`,

  new: `
Example:
  crawlpipe new blog && cd blog && npm install`,

  generate: `
Examples:
  crawlpipe generate news news.example -t crawl
  crawlpipe generate shop https://shop.example/sitemap.xml -t sitemap
  crawlpipe crawl news`,

  list: `
Example:
  crawlpipe list | grep news | xargs -n 1 crawlpipe crawl`,

  shell: `
Examples:
  crawlpipe shell https://blog.example/
  crawlpipe shell saved.html --url https://blog.example/post/1
  echo "css('h2::text').getAll()" | crawlpipe shell https://blog.example/`,

  parse: `
Examples:
  crawlpipe parse blog https://blog.example/
  crawlpipe parse blog.ts saved.html -c article --data '{"cover":"a.jpg"}'`,

  status: `
Examples:
  crawlpipe status jobs/blog
  crawlpipe status redis://localhost:6379/blog --json`,

  search: `
Examples:
  crawlpipe search site.sqlite connection pool
  crawlpipe search site.sqlite 软件包 --json | jq -r .url`,
};
