package example.orders;

import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrderController {
    record Order(long id, String details) {}

    private final JdbcClient database;

    OrderController(JdbcClient database) {
        this.database = database;
    }

    @GetMapping("/orders")
    List<Order> latest() {
        return database.sql("select id, details from orders order by id desc limit 10").query(Order.class).list();
    }
}
