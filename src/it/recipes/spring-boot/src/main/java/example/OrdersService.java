package example;

import io.copysync.CopySync;
import io.copysync.Sync;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Takes {@code --orders.source} and {@code --spring.datasource.url}, and ends once it has caught up. */
@SpringBootApplication
public class OrdersService {
    public static void main(String[] arguments) throws InterruptedException {
        try (ConfigurableApplicationContext service = SpringApplication.run(OrdersService.class, arguments)) {
            service.getBean(Sync.class).awaitCaughtUp(Duration.ofMinutes(2));
            System.out.println("health: " + service.getBean("ordersHealth", HealthIndicator.class).health());
            System.out.println("meters: " + service.getBean(MeterRegistry.class).find("copysync.changes.read").meters().size());
        }
    }

    @Bean
    Sync orders(@Value("${orders.source}") String sourceUrl, DataSource dataSource, MeterRegistry registry) {
        return CopySync.builder()
                .source(sourceUrl)
                .target(dataSource)
                .meterRegistry(registry)
                .set("name", "orders_service")
                .build()
                .start();
    }

    @Bean
    HealthIndicator ordersHealth(Sync orders) {
        return () -> (orders.state() == Sync.State.FAILED ? Health.down() : Health.up())
                .withDetail("state", orders.state())
                .build();
    }
}
