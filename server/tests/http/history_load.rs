//! Load test of a history with 100,000 runs.

use std::time::{Duration, Instant};

use samovar_api::Route;
use samovar_api::history::RunPage;
use serde_json::json;

use crate::harness::{Server, execute_history_sql};
use crate::kettle::Ktr;

const MAX_RESPONSE_TIME: Duration = Duration::from_millis(100);

/// Copies one real run, a minute apart, to 200 files with different statuses, triggers, users and parameters.
const FILL_SQL: &str = "
    WITH RECURSIVE numbers (n) AS (SELECT 100000 UNION ALL SELECT n - 1 FROM numbers WHERE n > 1)
    INSERT INTO runs (token, process, file, started, status, trigger_kind, user, environment, search_text, record)
    SELECT n, process, replace(file, 'a.ktr', 'nightly/load-' || (n % 200) || '.ktr'), started - n * 60000,
        iif(n % 50 = 0, 'failed', 'ok'), iif(n % 3 = 0, 'kitchen', 'command-line'), 'user' || (n % 10),
        iif(n % 2 = 0, 'prod', 'test'), 'batch=' || n || char(10) || lower(hex(randomblob(20))), record
    FROM numbers, (SELECT * FROM runs ORDER BY id DESC LIMIT 1)";

/// Adds 100,000 runs to the history of `server`.
pub fn fill_history(server: &Server) {
    server.wait_for_completion(server.start_run(&Ktr::new().number_sequence("n", 1, "").to_xml()));
    execute_history_sql(&server.home, FILL_SQL);
}

#[test]
#[ignore = "measures response times: make load"]
fn every_filter_answers_quickly_with_a_full_history() {
    let server = Server::start();
    fill_history(&server);
    let day_ms = 24 * 60 * 60 * 1000;
    let now = jiff::Timestamp::now().as_millisecond();
    // A filter that matches less than a page reads the whole index.
    let queries = [
        (json!({}), 50),
        (json!({ "before": 100 }), 50),
        (json!({ "filter": { "path": "nightly/load-7.ktr" } }), 50),
        (json!({ "filter": { "path": "none.ktr" } }), 0),
        (json!({ "filter": { "status": "failed" } }), 50),
        (json!({ "filter": { "status": "stopped" } }), 0),
        (json!({ "filter": { "trigger": "web-ui" } }), 1),
        (json!({ "filter": { "schedule": "none" } }), 0),
        (json!({ "filter": { "user": "none" } }), 0),
        (json!({ "filter": { "environment": "none" } }), 0),
        (json!({ "filter": { "since": now - 61 * day_ms, "until": now - 60 * day_ms } }), 50),
        (json!({ "filter": { "text": "LOAD-19" } }), 50),
        (json!({ "filter": { "text": "batch=99999" } }), 1),
        (json!({ "filter": { "status": "ok", "trigger": "kitchen", "user": "user1", "environment": "prod" } }), 0),
    ];
    let measure_median = |(query, expected_count)| {
        let mut durations = [(); 5].map(|()| {
            let start_time = Instant::now();
            let page: RunPage = server.post(Route::ListRuns, &query).parse_json();
            assert_eq!(page.runs.len(), expected_count, "{query}");
            start_time.elapsed()
        });
        durations.sort();
        println!("{:>4} ms {query}", durations[2].as_millis());
        durations[2]
    };
    assert!(queries.map(measure_median).iter().all(|duration| *duration < MAX_RESPONSE_TIME));
}
