services:
  web:
    image: shop:${TAG:-latest}
    ports: ["${PORT}:80"]
    environment: {DEBUG: "1"}
