use super::create_installation;
use crate::{Library, MissingDependency};

#[test]
fn finds_classes_in_jars_and_in_directories_of_jars() {
    assert!(create_installation(&[]).has_class("org.h2.Driver"));
    assert!(!create_installation(&[]).has_class("org.h2.Absent"));
    for class_path in ["/usr/share/java", "/usr/share/java/*", "/absent::/usr/share/java/janino.jar"] {
        assert_eq!(create_installation(&[("SAMOVAR_CLASSPATH", class_path)]).require(&[Library::JANINO]), Ok(()));
    }
}

#[test]
fn names_the_missing_class_and_its_jar() {
    let library = Library { class_name: "oracle.jdbc.OracleDriver", jar: "ojdbc8.jar" };
    let message = create_installation(&[]).require(&[library]).unwrap_err().to_string();
    assert!(["oracle.jdbc.OracleDriver", "ojdbc8.jar", "SAMOVAR_CLASSPATH"].iter().all(|part| message.contains(part)));
}

#[test]
fn reports_a_missing_runtime() {
    let installation = create_installation(&[("PATH", ""), ("JAVA_HOME", ""), ("PENTAHO_JAVA_HOME", "")]);
    assert_eq!(installation.require(&[]), Err(MissingDependency::Runtime));
}
