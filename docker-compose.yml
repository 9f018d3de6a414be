# Servers for development. They have no passwords or known ones, so they listen on this machine only.
#   docker compose up -d --wait
#   MONGODB_URI=mongodb://127.0.0.1:27017 npm start
# The others start by name or by profile:
#   docker compose --profile postgres up -d --wait
services:
  mongo:
    image: mongo:8.0
    ports:
      - '127.0.0.1:27017:27017'
    volumes:
      - mongo:/data/db
    healthcheck:
      test: ['CMD', 'mongosh', '--quiet', '--eval', 'db.adminCommand({ ping: 1 })']
      interval: 5s
      timeout: 5s
      retries: 10
      start_period: 20s

  redis:
    image: redis:7.4-alpine
    # A job must outlive a restart, and none of its keys may be evicted.
    command: ['redis-server', '--appendonly', 'yes', '--appendfsync', 'always', '--maxmemory-policy', 'noeviction']
    ports:
      - '127.0.0.1:6379:6379'
    volumes:
      - redis:/data
    healthcheck:
      test: ['CMD-SHELL', 'redis-cli ping | grep -q PONG']
      interval: 5s
      timeout: 3s
      retries: 10

  # -o postgres://postgres@localhost/crawl.posts
  postgres:
    image: postgres:17-alpine
    profiles: [postgres]
    environment:
      POSTGRES_DB: crawl
      POSTGRES_HOST_AUTH_METHOD: trust
    ports:
      - '127.0.0.1:5432:5432'
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ['CMD', 'pg_isready', '--host', '127.0.0.1', '--username', 'postgres']
      interval: 5s
      retries: 10

  # -o mysql://root@localhost/crawl.posts
  mariadb:
    image: mariadb:11.4
    profiles: [mariadb, mysql]
    environment:
      MARIADB_DATABASE: crawl
      MARIADB_ALLOW_EMPTY_ROOT_PASSWORD: 'yes'
    ports:
      - '127.0.0.1:3306:3306'
    volumes:
      - mariadb:/var/lib/mysql
    healthcheck:
      test: ['CMD', 'healthcheck.sh', '--connect', '--innodb_initialized']
      interval: 5s
      retries: 10

  # export AWS_ENDPOINT_URL=http://127.0.0.1:9000 AWS_ACCESS_KEY_ID=crawlpipe AWS_SECRET_ACCESS_KEY=crawlpipe
  # -o s3://crawl/posts.jsonl
  minio:
    image: minio/minio:RELEASE.2025-04-22T22-12-26Z
    profiles: [minio, s3]
    # A folder at the top of its data is a bucket.
    entrypoint: ['sh', '-c', 'mkdir -p /data/crawl && exec minio server /data']
    environment:
      MINIO_ROOT_USER: crawlpipe
      MINIO_ROOT_PASSWORD: crawlpipe
    ports:
      - '127.0.0.1:9000:9000'
    volumes:
      - minio:/data
    healthcheck:
      test: ['CMD', 'mc', 'ready', 'local']
      interval: 5s
      retries: 10

  # -o opensearch+http://localhost:9200/posts
  opensearch:
    image: opensearchproject/opensearch:2.19.1
    profiles: [opensearch]
    environment:
      discovery.type: single-node
      DISABLE_SECURITY_PLUGIN: 'true'
      DISABLE_INSTALL_DEMO_CONFIG: 'true'
      OPENSEARCH_JAVA_OPTS: -Xms512m -Xmx512m
    ports:
      - '127.0.0.1:9200:9200'
    volumes:
      - opensearch:/usr/share/opensearch/data
    healthcheck:
      test: ['CMD', 'curl', '--fail', '--silent', 'http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow']
      interval: 5s
      retries: 30

volumes:
  mongo:
  redis:
  postgres:
  mariadb:
  minio:
  opensearch:
