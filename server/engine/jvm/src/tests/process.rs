#![expect(clippy::disallowed_methods, reason = "the tests inspect the process and its files")]

use std::path::Path;
use std::time::Duration;

use samovar_shared::variables::{Origin, Variables};

use super::{Fixture, query_text};
use crate::JavaError;
use crate::jdbc::Connection;

/// Evaluates a static Java method in the JVM, through H2.
async fn call_java(connection: &mut Connection, method: &str, arguments: &str) -> Result<String, JavaError> {
    connection.execute(&format!("DROP ALIAS IF EXISTS f; CREATE ALIAS f FOR '{method}'"), None).await?;
    query_text(connection, &format!("SELECT f({arguments})")).await
}

fn get_process_id(fixture: &Fixture) -> u32 {
    fixture.find_log_line("Started a JVM, process ").unwrap().parse().unwrap()
}

#[tokio::test]
async fn passes_the_regional_settings_and_keeps_properties_off_the_command_line() {
    let mut variables = Variables::new();
    variables.set("user.timezone", "Asia/Tokyo", Origin::Environment);
    variables.set("user.language", "de", Origin::Environment);
    variables.set("DB_PASSWORD", "first-secret", Origin::Properties);
    let fixture = Fixture::with_settings("-Djavax.net.ssl.trustStorePassword=second-secret", variables);
    let mut connection = fixture.connect_h2().await;
    let expected_properties = [
        ("user.timezone", "Asia/Tokyo"),
        ("user.language", "de"),
        ("DB_PASSWORD", "first-secret"),
        ("javax.net.ssl.trustStorePassword", "second-secret"),
    ];
    for (name, expected) in expected_properties {
        let method = "java.lang.System.getProperty(java.lang.String)";
        assert_eq!(call_java(&mut connection, method, &format!("'{name}'")).await.unwrap(), expected);
    }
    let command_line = std::fs::read_to_string(format!("/proc/{}/cmdline", get_process_id(&fixture))).unwrap();
    assert!(!command_line.contains("secret"), "{command_line}");

    let jar = Path::new(command_line.trim_end_matches('\0').rsplit('\0').next().unwrap());
    assert!(jar.is_file());
    fixture.jvm.shut_down().await;
    assert!(!jar.parent().unwrap().exists());
}

#[tokio::test]
async fn logs_what_drivers_and_the_jvm_print() {
    let fixture = Fixture::with_settings("-verbose:gc", Variables::new());
    let mut connection = fixture.connect_h2().await;
    connection.execute("SET TRACE_LEVEL_SYSTEM_OUT 2", None).await.unwrap();
    call_java(&mut connection, "java.lang.System.gc", "").await.unwrap();
    assert_eq!(query_text(&mut connection, "SELECT 'traced'").await.unwrap(), "traced");
    fixture.jvm.shut_down().await;
    let lines = fixture.logger.get_lines_since(0);
    for expected in ["SELECT 'traced'", "System.gc()"] {
        assert!(lines.iter().any(|line| line.text.contains(expected)), "{expected}");
    }
}

#[tokio::test]
async fn reports_why_the_jvm_died() {
    let fixture = Fixture::new();
    let mut connection = fixture.connect_h2().await;
    let error = call_java(&mut connection, "java.lang.System.exit", "7").await.unwrap_err();
    assert_eq!(error.to_string(), "the JVM exited unexpectedly with status 7");
    assert!(matches!(fixture.connect("org.h2.Driver", "jdbc:h2:mem:").await, Err(JavaError::Terminated(_))));

    let fixture = Fixture::new();
    let mut connection = fixture.connect_h2().await;
    samovar_core::platform::kill_process_group(get_process_id(&fixture));
    assert_eq!(connection.commit().await.unwrap_err().to_string(), "the JVM was killed by signal 9");

    let mut connection = Fixture::with_settings("-Xmx48m", Variables::new()).connect_h2().await;
    let error = query_text(&mut connection, "SELECT REPEAT('x', 90000000)").await.unwrap_err().to_string();
    assert!(error.contains("out of memory: Java heap space") && error.contains("-Xmx"), "{error}");

    let fixture = Fixture::with_settings("-Xmx1k", Variables::new());
    let error = fixture.connect("org.h2.Driver", "jdbc:h2:mem:").await.err().unwrap().to_string();
    assert!(error.contains("status 1") && error.contains("heap"), "{error}");
}

#[tokio::test]
async fn shuts_down_during_a_request_that_ignores_cancellation() {
    let fixture = Fixture::new();
    let mut connection = fixture.connect_h2().await;
    let shut_down = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        fixture.jvm.shut_down().await;
    };
    let (result, ()) = tokio::join!(call_java(&mut connection, "java.lang.Thread.sleep(long)", "600000"), shut_down);
    assert!(result.is_err());
    assert!(!Path::new(&format!("/proc/{}", get_process_id(&fixture))).exists());
}

#[tokio::test]
async fn starts_no_process_without_a_channel() {
    let fixture = Fixture::new();
    fixture.jvm.shut_down().await;
    assert!(matches!(fixture.connect("org.h2.Driver", "jdbc:h2:mem:").await, Err(JavaError::Stopped)));
    assert_eq!(fixture.find_log_line("Started a JVM"), None);
}
