# From the checkout's top folder:
#   mkdir -p results
#   HOST_USER=$(id -u):$(id -g) docker compose -f docker/compose.yaml run --rm pyagent [COMMAND ...]
services:
  pyagent:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: pyagent
    network_mode: none
    user: "${HOST_USER:-1000:1000}"
    volumes:
      - ../results:/results:z
