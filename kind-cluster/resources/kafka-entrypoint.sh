#!/bin/sh
# The defaults suit a small machine that the broker shares with the system under test.
: "${KAFKA_HEAP_OPTS:=-Xms256m -Xmx384m}"
: "${KAFKA_JVM_PERFORMANCE_OPTS:=-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData}"

rm -f /tmp/ready
# shellcheck disable=SC2086 # Each variable holds several arguments.
exec /opt/java/bin/java $KAFKA_HEAP_OPTS $KAFKA_JVM_PERFORMANCE_OPTS --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
    -Dorg.slf4j.simpleLogger.defaultLogLevel="${KAFKA_LOG4J_ROOT_LOGLEVEL:-warn}" ${KAFKA_OPTS-} \
    -cp '/opt/kafka/launcher:/opt/kafka/libs/*' KafkaLauncher
