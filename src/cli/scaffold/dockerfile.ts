/** The Dockerfile of a new project. `source` is what its package.json asks for as crawlpipe. */
export function dockerfile(name: string, source: string): string {
  const packFirst = `# crawlpipe comes from this machine, out of the build's reach. Before the first build, put a copy here:
#   npm install "./$(npm pack --silent ${source.endsWith('.tgz') ? JSON.stringify(source) : './node_modules/crawlpipe'} | tail -n 1)"
#
`;
  return `${source.startsWith('file:') ? packFirst : ''}#   docker build -t ${name} .
#   docker run --rm --init --stop-timeout 90 -v ${name}-data:/data ${name}
FROM node:24${source.startsWith('git') ? '' : '-slim'}
WORKDIR /app
COPY package*.json *.tgz ./
RUN npm install --omit=dev && mkdir /data && chown node /data
COPY . .
USER node
VOLUME /data

# Not through npm, so that docker stop reaches the crawl and it finishes the pages in flight.
ENTRYPOINT ["node_modules/.bin/crawlpipe"]
# A job that was stopped resumes, and one that had finished starts anew, into a new file.
# A spider with recrawl in its settings keeps its history, and runs its next round.
CMD ["crawl", "--all", "--job", "/data/jobs/{spider}", "--again", "-o", "/data/output/{spider}-{time}.jsonl"]
`;
}
