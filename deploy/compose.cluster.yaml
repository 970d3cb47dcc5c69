# Three nodes behind nginx, on PostgreSQL and NATS. Only nginx publishes a port.
name: downstack-cluster

x-environment: &environment
  DOWNSTACK_DATABASE: postgres://downstack:${POSTGRES_PASSWORD:?choose one of letters and digits}@postgres/downstack
  DOWNSTACK_NATS: nats://nats:4222
  DOWNSTACK_INVITE_ORIGIN: ${DOWNSTACK_INVITE_ORIGIN:-http://localhost:7878}
  DOWNSTACK_TRUSTED_PROXY: 172.30.78.0/24
  DOWNSTACK_METRICS_LISTEN: 0.0.0.0:9878
  DOWNSTACK_LOG_FORMAT: json

x-node: &node
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_started }

services:
  # nginx resolves a name only at startup, so each node has a fixed address.
  node1:
    <<: *node
    environment: { <<: *environment, DOWNSTACK_ADVERTISE: "node1:7879" }
    networks: { default: { ipv4_address: 172.30.78.11 } }
    volumes: ["node1:/data"]
  node2:
    <<: *node
    environment: { <<: *environment, DOWNSTACK_ADVERTISE: "node2:7879" }
    networks: { default: { ipv4_address: 172.30.78.12 } }
    volumes: ["node2:/data"]
  node3:
    <<: *node
    environment: { <<: *environment, DOWNSTACK_ADVERTISE: "node3:7879" }
    networks: { default: { ipv4_address: 172.30.78.13 } }
    volumes: ["node3:/data"]

  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    depends_on: [node1, node2, node3]
    ports: ["7878:7878"]
    volumes:
      - ./nginx/cluster.conf:/etc/nginx/conf.d/default.conf:ro
      - ./nginx/downstack-proxy.conf:/etc/nginx/snippets/downstack-proxy.conf:ro

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: downstack
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      # Over TCP, since the temporary server that initializes the database listens only on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=downstack]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]

  nats:
    image: nats:2.11-alpine
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [{ subnet: 172.30.78.0/24, ip_range: 172.30.78.128/25 }]

volumes:
  postgres:
  # Each holds the pending writes of a node that stopped while PostgreSQL was unreachable.
  node1:
  node2:
  node3:
