FROM eclipse-temurin:21-jre
COPY target/orders.jar /app/orders.jar
USER 65532
ENTRYPOINT ["java", "-jar", "/app/orders.jar"]
