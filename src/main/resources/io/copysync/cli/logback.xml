<configuration>
  <appender name="err" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%d{HH:mm:ss} %-5level %msg%n</pattern></encoder>
  </appender>
  <logger name="io.copysync" level="INFO"/>
  <root level="OFF"><appender-ref ref="err"/></root>
</configuration>
