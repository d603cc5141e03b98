# Kafka and three nodes, for trying a cluster on one machine. docs/deploying.md has the commands.
name: millrace

x-node: &node
  image: millrace-word-count
  pull_policy: never
  init: true
  restart: on-failure
  # Longer than the drain timeout, in which the others warm a leaving node's tasks.
  stop_grace_period: 60s
  depends_on:
    kafka: {condition: service_healthy}
    certificates: {condition: service_completed_successfully}
  environment:
    MILLRACE_BOOTSTRAP_SERVERS: kafka.millrace.internal:9092
    MILLRACE_SECURITY_PROTOCOL: SSL
    MILLRACE_SSL_CA_LOCATION: /etc/millrace/tls/kafka-ca.pem
    MILLRACE_SSL_CERTIFICATE_LOCATION: /etc/millrace/tls/node.pem
    MILLRACE_SSL_KEY_LOCATION: /etc/millrace/tls/node.key
    MILLRACE_REQUIRE_BROKER: "true"
    MILLRACE_CREATE_TOPICS: "true"
    MILLRACE_PARTITIONS: "6"
    MILLRACE_HTTP_TOKEN: ${MILLRACE_HTTP_TOKEN:?choose a token for the dashboard}

services:
  # Changelogs hold the stores' rows, and every user of the host can reach a container's address. So the one
  # listener beyond the container's loopback requires mutual TLS.
  kafka:
    image: apache/kafka:4.4.0
    depends_on:
      certificates: {condition: service_completed_successfully}
    networks:
      default: {aliases: [kafka.millrace.internal]}
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: NODES://:9092,CONTROLLER://localhost:9093,LOCAL://localhost:9094
      KAFKA_ADVERTISED_LISTENERS: NODES://kafka.millrace.internal:9092,LOCAL://localhost:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: NODES:SSL,CONTROLLER:PLAINTEXT,LOCAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: LOCAL
      KAFKA_SSL_CLIENT_AUTH: required
      KAFKA_SSL_KEYSTORE_TYPE: PEM
      KAFKA_SSL_KEYSTORE_LOCATION: /etc/kafka/secrets/keystore.pem
      KAFKA_SSL_TRUSTSTORE_TYPE: PEM
      KAFKA_SSL_TRUSTSTORE_LOCATION: /etc/kafka/secrets/nodes-ca.pem
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes: ["kafka:/var/lib/kafka/data", "kafka-tls:/etc/kafka/secrets:ro"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9094"]
      interval: 10s
      timeout: 20s
      retries: 12

  # Builds the image, and once makes the certificates of the nodes and of the broker.
  certificates:
    image: millrace-word-count
    build: {context: .., dockerfile: deploy/Dockerfile}
    user: root
    entrypoint:
      - sh
      - -ec
      - |
        cd /etc/millrace
        test -e tls/node.key || application --make-certificates tls
        test -e kafka/node.key || application --application-id kafka --make-certificates kafka
        cat kafka/node.key kafka/node.pem > kafka/keystore.pem
        cp tls/ca.pem kafka/nodes-ca.pem
        cp kafka/ca.pem tls/kafka-ca.pem
        chown -R 10001 tls
    volumes: ["tls:/etc/millrace/tls", "kafka-tls:/etc/millrace/kafka"]

  node-1:
    <<: *node
    command: [--node-name, node-1, --advertise, node-1]
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["state-1:/var/lib/millrace", "tls:/etc/millrace/tls:ro"]

  node-2:
    <<: *node
    command: [--node-name, node-2, --advertise, node-2]
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["state-2:/var/lib/millrace", "tls:/etc/millrace/tls:ro"]

  node-3:
    <<: *node
    command: [--node-name, node-3, --advertise, node-3]
    ports: ["127.0.0.1:8083:8080"]
    volumes: ["state-3:/var/lib/millrace", "tls:/etc/millrace/tls:ro"]

volumes:
  kafka:
  kafka-tls:
  tls:
  state-1:
  state-2:
  state-3:
