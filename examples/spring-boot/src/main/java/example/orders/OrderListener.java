package example.orders;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

@Component
class OrderListener {
    private final JdbcClient database;

    OrderListener(JdbcClient database) {
        this.database = database;
    }

    @KafkaListener(topics = "${orders.topic}")
    void store(String details) {
        database.sql("insert into orders (details) values (?)").param(details).update();
    }
}
