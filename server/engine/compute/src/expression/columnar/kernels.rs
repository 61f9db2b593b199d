//! The kernels that the languages share. Unless stated otherwise, a null operand yields null.

use std::cmp::Ordering;

use samovar_shared::expression::{Comparison, Operator};
use samovar_shared::value::{Decimal, LocalTime, TextFormat, Zone, compare_text, count_utf16_units};

use super::{Builder, Miss, Outcome, Register, Row, Scalar, TextRegister, Vector};
use crate::expression::text::slice_utf16;
use crate::java_regex::{JavaRegex, Template};

#[inline]
pub fn write_integer(number: i64, output: &mut String) {
    if number < 0 {
        output.push('-');
    }
    Decimal::from(number).with_digits(|digits| output.push_str(digits));
}

/// Returns `comparison` as a table lookup, which needs no branch on data.
fn tabulate_comparison(comparison: Comparison) -> impl Fn(Option<Ordering>) -> bool + Send + Sync + 'static {
    let table = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None]
        .map(|order| comparison.is_satisfied_by(order));
    move |order| table[order.map_or(3, |order| (order as i8 + 1) as usize)]
}

impl Builder {
    pub fn map<T: Scalar, R: Scalar>(
        &mut self,
        operand: Register<T>,
        convert: impl Fn(T) -> R + Send + Sync + 'static,
    ) -> Register<R> {
        self.compute(move |row| row.get(operand).map(&convert))
    }

    /// Defers the rows for which `convert` returns `None`.
    pub fn try_map<T: Scalar, R: Scalar>(
        &mut self,
        operand: Register<T>,
        convert: impl Fn(T) -> Option<R> + Send + Sync + 'static,
    ) -> Register<R> {
        self.compute(move |row| convert(row.get(operand)?).ok_or(Miss::Defer))
    }

    /// Defers the rows for which `combine` returns `None`.
    pub fn try_zip<T: Scalar, R: Scalar>(
        &mut self,
        left: Register<T>,
        right: Register<T>,
        combine: impl Fn(T, T) -> Option<R> + Send + Sync + 'static,
    ) -> Register<R> {
        self.compute(move |row| combine(row.get(left)?, row.get(right)?).ok_or(Miss::Defer))
    }

    /// Returns `None` unless `operator` is one of `+ - * / %`.
    pub fn apply_double_arithmetic(
        &mut self,
        operator: Operator,
        left: Register<f64>,
        right: Register<f64>,
    ) -> Option<Register<f64>> {
        Some(match operator {
            Operator::Add => self.try_zip(left, right, |left, right| Some(left + right)),
            Operator::Subtract => self.try_zip(left, right, |left, right| Some(left - right)),
            Operator::Multiply => self.try_zip(left, right, |left, right| Some(left * right)),
            Operator::Divide => self.try_zip(left, right, |left, right| Some(left / right)),
            Operator::Remainder => self.try_zip(left, right, |left, right| Some(left % right)),
            _ => return None,
        })
    }

    pub fn test_null(&mut self, operand: Vector) -> Register<bool> {
        self.compute(move |row| Ok(row.is_null(operand)))
    }

    pub fn negate(&mut self, operand: Register<bool>) -> Register<bool> {
        self.map(operand, |flag| !flag)
    }

    /// Defers the rows in which `operand` is null.
    pub fn require_value(&mut self, operand: Vector) {
        self.compute(move |row| if row.is_null(operand) { Err(Miss::Defer) } else { Ok(true) });
    }

    pub fn compare<T: Scalar>(
        &mut self,
        comparison: Comparison,
        left: Register<T>,
        right: Register<T>,
    ) -> Register<bool> {
        let is_satisfied = tabulate_comparison(comparison);
        self.try_zip(left, right, move |left, right| Some(is_satisfied(left.partial_cmp(&right))))
    }

    /// Compares UTF-16 units.
    pub fn compare_texts(&mut self, comparison: Comparison, left: TextRegister, right: TextRegister) -> Register<bool> {
        if matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            let is_equality = comparison == Comparison::Equal;
            return self.test_texts(left, right, move |left, right| (left == right) == is_equality);
        }
        let is_satisfied = tabulate_comparison(comparison);
        self.test_texts(left, right, move |left, right| is_satisfied(Some(compare_text(left, right, false))))
    }

    pub fn test_texts(
        &mut self,
        left: TextRegister,
        right: TextRegister,
        predicate: impl Fn(&str, &str) -> bool + Send + Sync + 'static,
    ) -> Register<bool> {
        self.compute(move |row| Ok(predicate(row.get_text(left)?, row.get_text(right)?)))
    }

    pub fn concatenate(&mut self, parts: Vec<TextRegister>) -> TextRegister {
        self.compute_text(move |row, output| {
            parts.iter().try_for_each(|part| row.get_text(*part).map(|text| output.push_str(text)))
        })
    }

    /// Java's and JavaScript's `+`, which writes null as `null`. It concatenates only if one of the first two
    /// `operands` is a string, so other rows are deferred.
    pub fn add_strings(&mut self, operands: [Option<Vector>; 2], parts: Vec<TextRegister>) -> TextRegister {
        let [left, right] = operands.map(|operand| operand.filter(|operand| matches!(operand, Vector::Text(_))));
        self.compute_text(move |row, output| {
            let is_string = |operand: Option<Vector>| operand.is_some_and(|operand| !row.is_null(operand));
            if !is_string(left) && !is_string(right) {
                return Err(Miss::Defer);
            }
            parts.iter().for_each(|part| output.push_str(row.get_string(*part)));
            Ok(())
        })
    }

    /// `edit` appends its result to the buffer, as the functions of [`crate::text_edits`] do.
    pub fn edit_text(
        &mut self,
        text: TextRegister,
        edit: impl Fn(&str, &mut String) + Send + Sync + 'static,
    ) -> TextRegister {
        self.compute_text(move |row, output| row.get_text(text).map(|text| edit(text, output)))
    }

    pub fn count_units(&mut self, text: TextRegister) -> Register<i64> {
        self.compute(move |row| Ok(count_utf16_units(row.get_text(text)?) as i64))
    }

    /// `get_range` receives the length of the text, and returns a start and an end, which are clamped to it. All count
    /// UTF-16 units. The languages differ on half of a surrogate pair, so text that has a pair is deferred.
    pub fn slice_text(
        &mut self,
        text: TextRegister,
        get_range: impl Fn(Row, i64) -> Outcome<(i64, i64)> + Send + Sync + 'static,
    ) -> TextRegister {
        self.copy_text(move |row| {
            let text = row.get_text(text)?;
            let is_ascii = text.is_ascii();
            if !is_ascii && text.bytes().any(|byte| byte >= 0xf0) {
                return Err(Miss::Defer);
            }
            let length = if is_ascii { text.len() } else { count_utf16_units(text) } as i64;
            let (start, end) = get_range(row, length)?;
            let start = start.clamp(0, length);
            let (start, end) = (start as usize, end.clamp(start, length) as usize);
            Ok(if is_ascii { &text[start..end] } else { slice_utf16(text, start, end - start) })
        })
    }

    /// Replaces every occurrence of `needle`. An empty one is deferred, since the languages differ on it.
    pub fn replace_text(
        &mut self,
        text: TextRegister,
        needle: TextRegister,
        replacement: TextRegister,
    ) -> TextRegister {
        self.compute_text(move |row, output| {
            let needle = Some(row.get_text(needle)?).filter(|needle| !needle.is_empty()).ok_or(Miss::Defer)?;
            let replacement = row.get_text(replacement)?;
            for (index, part) in row.get_text(text)?.split(needle).enumerate() {
                output.extend([if index == 0 { "" } else { replacement }, part]);
            }
            Ok(())
        })
    }

    pub fn replace_matches(
        &mut self,
        text: TextRegister,
        regex: JavaRegex,
        template: Template,
        should_replace_all: bool,
    ) -> TextRegister {
        self.compute_text(move |row, output| {
            regex.replace(row.get_text(text)?, &template, should_replace_all, output).map(drop).map_err(|_| Miss::Defer)
        })
    }

    pub fn format_boolean(&mut self, flag: Register<bool>) -> TextRegister {
        self.copy_text(move |row| Ok(if row.get(flag)? { "true" } else { "false" }))
    }

    pub fn format_date(&mut self, date: Register<i64>, format: TextFormat) -> TextRegister {
        self.compute_text(move |row, output| {
            let instant = row.get(date)?;
            row.write_bytes(output, |bytes| format.write_date(instant, bytes))
        })
    }

    /// Java's `toString` of a number. Returns text unchanged, and `None` for other types.
    pub fn format_as_java(&mut self, operand: Vector) -> Option<TextRegister> {
        Some(match operand {
            Vector::Text(text) => text,
            Vector::Integer(number) => {
                self.compute_text(move |row, output| row.get(number).map(|number| write_integer(number, output)))
            }
            Vector::Number(number) => self.compute_text(move |row, output| {
                row.get(number).map(|number| output.push_str(&samovar_shared::value::double_to_string(number)))
            }),
            Vector::Decimal(number) => {
                self.compute_text(move |row, output| row.get(number).map(|number| output.push_str(&number.to_string())))
            }
            Vector::Boolean(_) | Vector::Date(_) => return None,
        })
    }

    pub fn extract_date_part(
        &mut self,
        date: Register<i64>,
        zone: &Zone,
        get_part: impl Fn(&LocalTime) -> i64 + Send + Sync + 'static,
    ) -> Register<i64> {
        let zone = zone.clone();
        self.map(date, move |instant| get_part(&zone.to_local_time(instant)))
    }

    /// Calls the `java.util.Date` method `name`, from `getYear` to `getSeconds`. Returns `None` for any other name.
    pub fn call_date_getter(&mut self, name: &str, date: Register<i64>, zone: &Zone) -> Option<Register<i64>> {
        Some(match name {
            "getYear" => self.extract_date_part(date, zone, |time| i64::from(time.get_year_of_era()) - 1900),
            "getMonth" => self.extract_date_part(date, zone, |time| i64::from(time.month) - 1),
            "getDate" => self.extract_date_part(date, zone, |time| time.day.into()),
            "getDay" => self.extract_date_part(date, zone, |time| i64::from(time.get_weekday()) - 1),
            "getHours" => self.extract_date_part(date, zone, |time| time.hour.into()),
            "getMinutes" => self.extract_date_part(date, zone, |time| time.minute.into()),
            "getSeconds" => self.extract_date_part(date, zone, |time| time.second.into()),
            _ => return None,
        })
    }
}
