use proptest::prelude::*;
use samovar_shared::check::{Analysis, Environment};
use samovar_shared::diff::{Diff, render_canonical_text};
use samovar_shared::document::Document;
use samovar_shared::merge::merge_files;
use samovar_shared::password::encode;
use samovar_shared::review::Review;
use samovar_shared::secrets::{Secrets, is_secret_name, redact_text, redact_xml};
use samovar_shared::settings::MASKED_PASSWORD;
use samovar_shared::variables::{Origin, Variables};

use crate::files::{build_fields_xml, build_ktr, build_ktr_with, build_proptest_config};

/// Texts in which `§` is a password that may hold punctuation.
const URL_TEMPLATES: [&str; 12] = [
    "jdbc:oracle:thin:etl/§@db:1521:xe",
    "jdbc:oracle:oci:etl/§@//db.example:1521/xe",
    "jdbc:sqlserver://db:1433;user=etl;password=§;encrypt=true",
    "jdbc:db2://db:50000/shop:password=§;user=etl;",
    "jdbc:postgresql://db:5432/shop?user=ann&password=§&ssl=true",
    "jdbc:teradata://db/USER=ann,PASSWORD=§,TMODE=ANSI",
    "Server=db;Pwd=§;User Id=ann",
    "sftp://etl:§@files/in/a@b.csv",
    "mongodb://etl:§@one.example:27017,two.example:27017/shop",
    "var url = \"https://ann:§@api.example/v1\";",
    "Authorization: §",
    "PGPASSWORD=§ psql -h db",
];

#[test]
fn redacts_passwords_with_punctuation_in_each_url_syntax() {
    for template in URL_TEMPLATES {
        for password in
            ["s3cret", "Ab&cd", "Ab/cd", "1234/x9", "p@ss", "a;b", "a?b#c", "a:b", "a,b", "密码", "a%40b", "a=b"]
        {
            assert_eq!(
                redact_text(&template.replace('§', password)),
                template.replace('§', MASKED_PASSWORD),
                "{password}"
            );
        }
    }
}

#[test]
fn redacts_passwords_in_sql_scripts_and_commands() {
    for template in [
        "mysql --password=§ -e 'select 1'",
        "mysqldump -uroot -p§ shop",
        "sqlplus -s etl/§@xe @load.sql",
        "curl -u ann:§ -H \"X-Api-Key: §\" https://api.example",
        "tool --api-token § --verbose",
        "{\"api_key\": \"§\"}; var pwd = '§'",
        "setVariable(\"DB_PW\", \"§\", \"r\");",
        "headers['Authorization'] = '§';",
        "create user a identified by '§'; alter role a password '§'; alter user a identified by §;",
        "host = db\ndb.pass.prod = §\nport=1",
        "<wsse:Password Type=\"text\">§</wsse:Password>",
        "send(\"Bearer §\")",
        r#"{"children":[],"id":"hdfsPassword","value":"§"},{"id":"hdfsHost","value":"host"}"#,
        r#"<option property="ssl.key.password" value="§"/>"#,
        r#"source.setPassword("§"); new UsernamePasswordCredentials("a,b", "§");"#,
        r#"DriverManager.getConnection("ftp://ann:§@db.example/a", getUser(1, 2), "§");"#,
        r#"Kitchen.bat /user:ann /pass:§ -pass:§ "/pass:§" /level:Basic"#,
        "CREATE LOGIN a WITH PASSWORD = N'§'; SET PASSWORD FOR a = PASSWORD('§');",
        "https://store.example/a?sv=1&sig=§",
        "-----BEGIN RSA PRIVATE KEY-----§-----END RSA PRIVATE KEY-----",
    ] {
        assert_eq!(redact_text(&template.replace('§', "s3cr3tValue")), template.replace('§', MASKED_PASSWORD));
    }
    assert_eq!(
        redact_text(&format!("id {}.", encode("x", &Variables::new()))),
        format!("id Encrypted {MASKED_PASSWORD}")
    );
}

#[test]
fn leaves_text_without_secrets_unchanged() {
    for text in [
        "where password = old_password and url = 'ftp://ann:${PW}@host'",
        "select \"password\", \"email\" from a join b on a.token=b.token where password=?",
        "http://api.example:8080/users/@me?email=a@b.example",
        "http://${HOST}:${PORT}/a@b",
        "jdbc:oracle:thin:@db:1521/xe",
        "var url = \"http://\" + host + \":\" + port + \"/?password=\" + encode(pw);",
        "SyntaxError: unexpected token: 'else'",
        "Basic authentication is Encrypted nowhere",
        "var tokens=line.split(\",\");",
        "mkdir -p out; mysql -p shop",
        "Authorization: Bearer ${TOKEN}",
    ] {
        assert_eq!(redact_text(text), text);
    }
}

#[test]
fn recognises_secret_names_by_their_words() {
    let secret_names =
        "DB_PW dbPw db.pass.prod PASS_PROD dbpass2 keyfilepass passhrase X-Api-Key aws_access_key SENHA Cookie";
    let other_names =
        "bypass compass passenger passport pass_all_parameters passwordField TOKEN_URL author secretary key";
    assert_eq!(secret_names.split(' ').find(|name| !is_secret_name(name)), None);
    assert_eq!(other_names.split(' ').find(|name| is_secret_name(name)), None);
}

fn build_document(secret: &str) -> Document {
    let build_grid = |columns: &str, first: &str| {
        format!("{}<data><line><item>{first}</item><item>{secret}</item></line></data>", build_fields_xml(columns))
    };
    let build_field =
        |name: &str, tag: &str| format!("<fields><field><name>{name}</name><{tag}>{secret}</{tag}></field></fields>");
    let build_parameter = |name: &str, value: &str| {
        format!("<parameter><name>{name}</name><default_value>{value}</default_value></parameter>")
    };
    let parameters = [("DB_PW", secret), ("db.pass.prod", secret), ("A", "${B}"), ("B", secret), ("C", secret)];
    let parameters: String = parameters.iter().map(|(name, value)| build_parameter(name, value)).collect();
    let root = format!(
        "<info><parameters>{parameters}</parameters></info><connection><name>db</name><password>${{A}}</password></connection>"
    );
    let filter = format!(
        "<compare><condition><leftvalue>password</leftvalue><function>STARTS WITH</function>\
         <value><type>String</type><text>{secret}</text><isnull>N</isnull></value></condition></compare>"
    );
    let steps = [
        ("users", "DataGrid", build_grid("user password", "ann")),
        ("settings", "DataGrid", build_grid("key value", "db.password")),
        ("variables", "GetVariable", build_field("password", "variable")),
        ("constant", "Constant", build_field("header_value", "nullif")),
        (
            "rest",
            "Rest",
            "<headers><header><field>header_value</field><name>Authorization</name></header></headers>".into(),
        ),
        ("filter", "FilterRows", filter),
        ("csv", "CsvInput", "<filename>sftp://etl:${C}@files/a.csv</filename>".into()),
        ("plugin", "Plugin", format!("<clientId>{}</clientId>", encode(secret, &Variables::new()))),
        ("escaped", "Plugin", format!("<url>ftp&#x3a;&#x2f;&#x2f;ann&#x3a;{secret}&#x40;host</url>")),
    ];
    build_ktr_with(&root, &steps.each_ref().map(|(name, kind, settings)| (*name, *kind, settings.as_str())), &[])
}

#[track_caller]
fn assert_redacted(output: &str) {
    assert!(!output.contains("hunter") && !output.contains("2be98a") && output.contains("ann"), "{output}");
}

#[test]
fn no_report_shows_a_secret_wherever_it_is_stored() {
    let [before, after] = ["hunter1", "hunter2"].map(build_document);
    let changes = Diff::from_versions(&before, &after).changes;
    assert!(changes.len() >= 11 && changes.iter().all(|change| change.before == change.after), "{changes:?}");
    let empty = build_ktr(&[], &[]);
    for (before, after) in [(&before, &after), (&empty, &after), (&before, &empty)] {
        let review = Review::new(before.clone(), after.clone());
        assert_redacted(&(serde_json::to_string(&review.diff).unwrap() + &review.to_html(["a", "b"], "")));
    }
    assert_redacted(&render_canonical_text(&after));
}

#[test]
fn a_check_masks_a_secret_in_values_but_not_in_its_own_wording() {
    for secret in ["password", "reads the file", "integer", "hunter1"] {
        let root = format!(
            "<info><parameters><parameter><name>DB_PASSWORD</name><default_value>{secret}</default_value></parameter>\
             </parameters></info><connection><name>db</name><password>{secret}</password></connection>"
        );
        let settings = format!("<limit>x {secret}</limit>");
        let document = build_ktr_with(&root, &[("rows", "RowGenerator", &settings)], &[]);
        let analysis = Analysis::new(&document, &Environment::default(), None);
        let diagnostics = analysis.list_redacted_diagnostics();
        let find_message = |code: &str| &diagnostics.iter().find(|diagnostic| diagnostic.code == code).unwrap().message;
        assert!(!find_message("stored-password").contains(MASKED_PASSWORD), "{diagnostics:?}");
        let message = find_message("invalid-constant");
        assert!(message.contains(&format!("\"x {MASKED_PASSWORD}\"")), "{message}");
        assert_eq!(message.matches(MASKED_PASSWORD).count(), 1, "{message}");
    }
}

#[test]
fn redacts_attributes_and_constants_that_belong_to_a_secret_name() {
    let calculation = "<calculation><field_name>password</field_name><calc_type>CONSTANT</calc_type>\
        <field_a>hunter1</field_a></calculation>";
    let mapping = "<target_field>db_password</target_field><non_match_default>hunter2</non_match_default>\
        <fields><field><source_value>prod</source_value><target_value>hunter3</target_value></field></fields>";
    let option = r#"<config><option property="ssl.key.password" value="hunter4"/></config>"#;
    let steps = [("ann", "Calculator", calculation), ("map", "ValueMapper", mapping), ("plugin", "Plugin", option)];
    assert_redacted(&render_canonical_text(&build_ktr(&steps, &[])));
    assert_redacted(&render_canonical_text(&crate::files::parse_document(
        "<job><entries><entry><name>ann</name><type>SIMPLE_EVAL</type><valuetype>variable</valuetype>\
         <variablename>${DB_PASSWORD}</variablename><comparevalue>hunter5</comparevalue></entry></entries></job>",
    )));
}

#[test]
fn redacts_xml_with_conflict_markers_or_a_truncated_end() {
    let [ours, theirs] = ["hunter1", "hunter2"].map(|secret| build_document(secret).to_text());
    let merge_line = |(ours, theirs): (&str, &str)| match ours == theirs {
        true => format!("{ours}\n"),
        false => format!("<<<<<<< ours\n{ours}\n=======\n{theirs}\n>>>>>>> theirs\n"),
    };
    let redacted = redact_xml(&ours.lines().zip(theirs.lines()).map(merge_line).collect::<String>());
    assert_redacted(&redacted);
    assert!(redacted.contains("<<<<<<< ours\n") && redacted.contains("<name>DB_PW</name>"), "{redacted}");
    assert_redacted(&redact_xml(&ours[..ours.rfind("</url>").unwrap()]));
    assert_redacted(&redact_xml("<a><user>ann</user><password>x<hunter&</password></a>"));
}

#[test]
fn redacts_variables_by_name_by_syntax_and_by_use() {
    let mut variables = Variables::new();
    for (name, value) in [("B", "hunter1"), ("URL", "ftp://ann:${INNER}@host"), ("INNER", "hunter2"), ("DAY", "monday")]
    {
        variables.set(name, value, Origin::Supplied);
    }
    let redacted = Secrets::from_documents(&[&build_document("x")]).redact_variables(&variables);
    assert_eq!(
        redacted.substitute("${B} ${URL} ${DAY}"),
        format!("{MASKED_PASSWORD} ftp://ann:{MASKED_PASSWORD}@host monday")
    );
}

#[test]
fn a_merge_conflict_that_quotes_a_setting_hides_its_password() {
    const URL: &str = "ftp://ann:hunter2@host";
    let build_version = |column: &str, sort_key: &str| {
        let [grid, sort] =
            [column, sort_key].map(|name| format!("<fields><field><name>{name}</name></field></fields>"));
        build_ktr(
            &[("grid", "DataGrid", &grid), ("sort", "SortRows", if sort_key.is_empty() { "" } else { &sort })],
            &["grid>sort"],
        )
    };
    let merged =
        merge_files(Some(&build_version(URL, "")), &build_version("url", ""), &build_version(URL, URL)).unwrap();
    assert_redacted(&merged.conflicts[0].to_string());
}

proptest! {
    #![proptest_config(build_proptest_config(3000))]

    #[test]
    fn redaction_accepts_any_text(
        text in r#"(password|pw|://|oracle:thin:|sqlplus |mysql -p|curl -u |identified by|Bearer |<!\[CDATA\[|[ =:@/;&'"\\<>{}(),\né密a1-]){0,16}"#,
    ) {
        redact_xml(&text);
        prop_assert!(redact_text(&text) == text || redact_text(&text).contains(MASKED_PASSWORD));
    }
}
