import json
import re
import sys

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor

with open(sys.argv[1]) as file:
    job = json.load(file)

allow = re.compile(job["allow"])


def in_scope(url):
    url = url.partition("#")[0]
    return url if allow.match(url) else None


class Pages(scrapy.Spider):
    name = "pages"
    allowed_domains = job["domains"]
    links = LinkExtractor(process_value=in_scope)

    def start_requests(self):
        # Unlike start_urls, these count as seen.
        return map(scrapy.Request, job["startUrls"])

    def parse(self, response):
        yield {
            "url": response.url,
            "title": response.css("title::text").get(),
            "h2": response.css("h2").xpath("string()").getall(),
        }
        for link in self.links.extract_links(response):
            yield scrapy.Request(link.url)


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": job["concurrency"],
        "CONCURRENT_REQUESTS_PER_DOMAIN": job["perHost"],
        "FEEDS": {job["output"]: {"format": "jsonlines", "overwrite": True}},
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        # Some wild pages refresh to real hosts.
        "METAREFRESH_ENABLED": False,
    }
)
process.crawl(Pages)
process.start()
