import json
import sys

import scrapy
from scrapy.crawler import CrawlerProcess

job = json.loads(sys.argv[1])


class Images(scrapy.Spider):
    name = "images"
    start_urls = job["startUrls"]

    def parse(self, response):
        for source in response.css("figure img::attr(src)").getall():
            yield {"image_urls": [response.urljoin(source)]}


process = CrawlerProcess(
    {
        "ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1},
        "IMAGES_STORE": job["store"],
        "IMAGES_THUMBS": job["thumbs"],
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "FEEDS": {job["output"]: {"format": "jsonlines"}},
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Images)
process.start()
