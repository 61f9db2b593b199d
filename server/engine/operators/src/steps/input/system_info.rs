use samovar_shared::steps::input::system_info::SystemInfo;
use samovar_shared::steps::input::system_info_kind::{Period, PeriodBoundary, SystemInfoKind};
use samovar_shared::value::{MILLIS_PER_DAY, compute_epoch_day};
use sysinfo::{MemoryRefreshKind, Process, ProcessesToUpdate, RefreshKind, System};

use crate::prelude::*;

/// The Kettle release whose results Samovar reproduces.
const KETTLE_VERSION: &str = "9.2.0.0";

impl Operator for SystemInfo {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let items: Vec<_> = self
            .fields
            .iter()
            .map(|line| Ok((line.info_kind, get_constant_value(line.info_kind, cx)?)))
            .collect::<StepResult<_>>()?;
        let Some(input) = cx.peek_input_fields_or_empty_row().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let format_settings = cx.format_settings().clone();
        // The clock is read here, not in parallel tasks, so that timestamps are monotonic in row order.
        cx.set_validated_fields(Vec::new());
        while let Some(batch) = cx.next().await? {
            let now = jiff::Timestamp::now().as_millisecond();
            let added_columns = items.iter().map(|(info_type, constant)| {
                let time = info_type
                    .get_period_boundary()
                    .map(|boundary| compute_period_boundary(boundary, now, &format_settings))
                    .or((*info_type == SystemInfoKind::Now).then_some(now));
                Column::repeat(
                    info_type.get_value_type(),
                    &time.map_or(constant.as_borrowed(), Value::Date),
                    batch.len(),
                )
            });
            let added_columns = added_columns.collect::<StepResult<Vec<_>>>()?;
            cx.emit(batch.extend(&fields, added_columns)).await?;
        }
        Ok(())
    }
}

/// Returns null for the items that depend on the current time.
fn get_constant_value(info_type: SystemInfoKind, cx: &StepContext) -> StepResult<Value<'static>> {
    use SystemInfoKind::*;
    let get_info =
        |path: &str| Some(cx.document().root().get_string(&format!("info/{path}"))).filter(|text| !text.is_empty());
    let format_settings = cx.format_settings();
    let previous_result = cx.previous_result();
    let to_integer = |count: u64| Value::Integer(count as i64);
    let read_memory = |get_metric: fn(&System) -> u64| {
        let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
        system.map_or(Value::Null, |system| to_integer(get_metric(&system)))
    };
    Ok(match info_type {
        RunStart => Value::Date(format_settings.start_time()),
        RangeStart => Value::Date(cx.get_log_batch().range_start),
        RangeEnd => Value::Date(cx.get_log_batch().range_end),
        BatchId => cx.get_log_batch().number.into(),
        Copy => (cx.copy_index() as i64).into(),
        Name => get_info("name").into(),
        FileName => cx.document_path().map(samovar_io::environment::format_document_url).into(),
        ModifiedBy => get_info("modified_user").into(),
        ModifiedAt => {
            let format =
                TextFormat::new(&Field::new("", ValueType::Date).with_mask("yyyy/MM/dd HH:mm:ss.SSS"), format_settings);
            get_info("modified_date").and_then(|text| format.parse_date(&text).ok()?).map_or(Value::Null, Value::Date)
        }
        HostName => {
            cx.variables().get("KETTLE_SYSTEM_HOSTNAME").map(String::from).or_else(|| System::host_name().ok()).into()
        }
        RealHostName => System::host_name().ok().into(),
        IpAddress => {
            let addresses = if_addrs::get_if_addrs()?.into_iter().map(|interface| interface.ip());
            addresses
                .filter(|address| address.is_ipv4())
                .min_by_key(|address| address.is_loopback())
                .map(|address| address.to_string())
                .into()
        }
        Version | BuildVersion => KETTLE_VERSION.into(),
        // Kettle returns the current time if its build has no date, and Samovar has no Kettle build.
        BuildDate => Value::Date(format_settings.start_time()),
        ProcessId => i64::from(std::process::id()).into(),
        Processors => (std::thread::available_parallelism()?.get() as i64).into(),
        TotalPhysicalMemory => read_memory(System::total_memory),
        FreePhysicalMemory => read_memory(System::free_memory),
        TotalSwapSpace => read_memory(System::total_swap),
        FreeSwapSpace => read_memory(System::free_swap),
        CommittedVirtualMemory => to_integer(read_process_metric(Process::virtual_memory)),
        // The Java heap maps to the run's memory limit. The process's resident memory counts as used, and none as free.
        JavaMaxMemory => to_integer(cx.memory_pool().limit() as u64),
        JavaTotalMemory => to_integer(read_process_metric(Process::memory)),
        JavaFreeMemory => to_integer(0),
        JavaAvailableMemory => {
            to_integer((cx.memory_pool().limit() as u64).saturating_sub(read_process_metric(Process::memory)))
        }
        JavaCpuTime => to_integer(read_process_metric(Process::accumulated_cpu_time)),
        PreviousNumber => to_integer(previous_result.entry_number),
        PreviousLog => Some(cx.format_log_lines(&previous_result.log_lines)).filter(|log| !log.is_empty()).into(),
        PreviousSuccess => previous_result.success.into(),
        PreviousWasStopped => false.into(),
        PreviousExitStatus => i64::from(previous_result.exit_status).into(),
        PreviousErrors => to_integer(previous_result.error_count),
        PreviousLinesInput => to_integer(previous_result.counters.input),
        PreviousLinesOutput => to_integer(previous_result.counters.output),
        PreviousLinesRead => to_integer(previous_result.counters.read),
        PreviousLinesUpdated => to_integer(previous_result.counters.updated),
        PreviousLinesWritten => to_integer(previous_result.counters.written),
        PreviousLinesRejected => to_integer(previous_result.counters.rejected),
        PreviousRows => to_integer(previous_result.row_count() as u64),
        PreviousFiles => to_integer(previous_result.files.len() as u64),
        PreviousFilesRetrieved => to_integer(previous_result.fetched_file_count),
        JobBatchId => cx.get_job_batch_number().into(),
        // No step counts deleted lines.
        PreviousLinesDeleted => to_integer(0),
        _ => {
            info_type.get_argument_index().and_then(|argument_index| cx.arguments().get(argument_index).cloned()).into()
        }
    })
}

fn read_process_metric(get_metric: fn(&Process) -> u64) -> u64 {
    let (Ok(mut system), pid) = (System::new(), sysinfo::Pid::from_u32(std::process::id())) else { return 0 };
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    system.process(pid).map_or(0, get_metric)
}

/// Returns the first or last millisecond of a period.
fn compute_period_boundary(boundary: PeriodBoundary, now: i64, format_settings: &FormatSettings) -> i64 {
    let today = format_settings.to_local_time(now);
    let shift = boundary.period_offset + i64::from(boundary.is_end);
    let get_week_start = |first_weekday: i64| {
        today.get_epoch_day() - (i64::from(today.get_weekday()) - first_weekday).rem_euclid(7) + 7 * shift
    };
    let day = match boundary.period {
        Period::Day => today.get_epoch_day() + shift,
        Period::Week => get_week_start(format_settings.locale().weeks.first_weekday),
        Period::WeekFromSunday => get_week_start(1),
        Period::SundayToFriday => get_week_start(1) - 1,
        Period::Months(length) => {
            compute_epoch_day(today.year.into(), ((i64::from(today.month) - 1) / length + shift) * length + 1, 1)
        }
    };
    format_settings.zone().resolve_wall_millis(day * MILLIS_PER_DAY) - i64::from(boundary.is_end)
}

#[cfg(test)]
mod tests {
    use samovar_shared::settings::Choice;

    use super::*;

    #[test]
    fn period_boundaries_use_wall_clock_time() {
        let format_settings = FormatSettings::from_zone_id("Europe/Berlin");
        let format = TextFormat::new(&Field::new("", ValueType::Date), &format_settings);
        let wednesday = format.parse_date("2024/03/27 12:00:00.000").unwrap().unwrap();
        for (code, expected) in [
            ("yesterday end", "2024/03/26 23:59:59.999"),
            ("last month end", "2024/02/29 23:59:59.999"),
            ("this week open end", "2024/03/29 23:59:59.999"),
            ("next week start us", "2024/03/31 00:00:00.000"),
            ("prev quarter start", "2023/10/01 00:00:00.000"),
            ("next year end", "2025/12/31 23:59:59.999"),
        ] {
            let boundary = compute_period_boundary(
                SystemInfoKind::from_code(code).get_period_boundary().unwrap(),
                wednesday,
                &format_settings,
            );
            assert_eq!(format.format(&Value::Date(boundary)).unwrap(), expected, "{code}");
        }
    }
}
