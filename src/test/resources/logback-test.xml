<configuration>
  <appender name="err" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %msg%n</pattern></encoder>
  </appender>
  <logger name="io.copysync" level="INFO"/>
  <root level="ERROR"><appender-ref ref="err"/></root>
</configuration>
