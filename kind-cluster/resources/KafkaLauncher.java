import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.utils.Time;

/** Formats the storage, starts Apache Kafka's broker and creates the topics, all in one JVM. */
public class KafkaLauncher {
    // The advertised address is often a Service, which leads nowhere until this pod is ready.
    private static final String LOCAL_ADDRESS = "127.0.0.1:9099";

    private static final String DEFAULTS = """
        node.id=1
        process.roles=broker,controller
        listeners=PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
        advertised.listeners=PLAINTEXT://localhost:9092
        controller.listener.names=CONTROLLER
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
        log.dirs=/var/lib/kafka/data
        offsets.topic.num.partitions=1
        offsets.topic.replication.factor=1
        transaction.state.log.num.partitions=1
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        share.coordinator.state.topic.replication.factor=1
        share.coordinator.state.topic.min.isr=1
        group.initial.rebalance.delay.ms=0
        log.cleaner.dedupe.buffer.size=2097152
        num.network.threads=2
        num.io.threads=2
        """;

    public static void main(String[] arguments) {
        try {
            List<NewTopic> topics = topics(System.getenv().getOrDefault("KAFKA_CREATE_TOPICS", ""));
            Properties settings = settings(System.getenv());
            format(settings);
            KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
            Runtime.getRuntime().addShutdownHook(new Thread(server::shutdown));
            server.startup();
            create(topics);
            Files.writeString(Path.of("/tmp/ready"), "");
            System.err.println("Kafka is ready");
            server.awaitShutdown();
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    /** As in the official image: in a variable's name, _ stands for a dot, __ for _ and ___ for a dash. */
    private static Properties settings(Map<String, String> environment) throws Exception {
        Properties settings = new Properties();
        settings.load(new java.io.StringReader(DEFAULTS));
        environment.forEach((name, value) -> {
            if (!name.startsWith("KAFKA_")) return;
            String key = name.substring("KAFKA_".length()).toLowerCase(Locale.ROOT);
            settings.put(key.replace('_', '.').replace("...", "-").replace("..", "_"), value);
        });
        settings.putIfAbsent("controller.quorum.voters", settings.get("node.id") + "@127.0.0.1:9093");
        settings.merge("listeners", ",LAUNCHER://" + LOCAL_ADDRESS, (old, more) -> old + "" + more);
        settings.merge("advertised.listeners", ",LAUNCHER://" + LOCAL_ADDRESS, (old, more) -> old + "" + more);
        settings.merge("listener.security.protocol.map", ",LAUNCHER:PLAINTEXT", (old, more) -> old + "" + more);
        return settings;
    }

    private static void format(Properties settings) throws Exception {
        Path file = Path.of("/tmp/server.properties");
        try (var output = Files.newOutputStream(file)) {
            settings.store(output, null);
        }
        String id = System.getenv().getOrDefault("CLUSTER_ID", "cGVha3Byb29mLWthZmthAA");
        String[] command = {"format", "--ignore-formatted", "--cluster-id=" + id, "--config", file.toString()};
        if (StorageTool.execute(command, System.err) != 0) throw new IllegalStateException("cannot format the storage");
    }

    private static List<NewTopic> topics(String list) {
        List<NewTopic> topics = new ArrayList<>();
        for (String item : list.split(",")) {
            if (item.isBlank()) continue;
            String[] parts = item.strip().split(":");
            Optional<Integer> partitions = parts.length > 1 ? Optional.of(Integer.valueOf(parts[1])) : Optional.empty();
            topics.add(new NewTopic(parts[0], partitions, Optional.empty()));
        }
        return topics;
    }

    private static void create(List<NewTopic> topics) throws Exception {
        try (Admin admin = Admin.create(Map.<String, Object>of("bootstrap.servers", LOCAL_ADDRESS))) {
            for (var creation : admin.createTopics(topics).values().values()) {
                try {
                    creation.get();
                } catch (ExecutionException failure) {
                    if (!(failure.getCause() instanceof TopicExistsException)) throw failure;
                }
            }
            // The first question about any group creates the offsets topic, which consumers would otherwise wait for.
            admin.listConsumerGroupOffsets("launcher").all().get();
        }
    }
}
