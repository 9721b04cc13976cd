FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /build
COPY pom.xml .
COPY src/main src/main
RUN mvn -B -ntp -Dlauncher package dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=lib \
    && cp target/launcher/copysync.jar lib/

FROM eclipse-temurin:17-jre
COPY --from=build /build/lib /opt/copysync/lib
COPY bin/copysync /opt/copysync/bin/copysync
RUN useradd --system --uid 10001 --no-create-home copysync
USER 10001
ENV PATH="/opt/copysync/bin:${PATH}" \
    JAVA_OPTS="-XX:MaxRAMPercentage=60 -XX:+ExitOnOutOfMemoryError"
ENTRYPOINT ["copysync"]
CMD ["--help"]
