use samovar_formats::text::{TextColumn, append_extension};
use samovar_formats::workbook::{
    Cell, CellColumn, CellPosition, EditedXlsx, NewXlsx, Sheet, StyleId, Workbook, Xls, check_sheet_name,
};
use samovar_io::OutputFile;
use samovar_runtime::ExecutionContext;
use samovar_shared::password;
use samovar_shared::steps::output::excel_writer::{ExcelWriter, ExistingCells, IfExists, WriterColumn};

use crate::common::output::{OutputReservation, SplitWriter, build_split_file_stem, write_parts};
use crate::prelude::*;

const DEFAULT_AUTHOR: &str = "Kettle PDI";

impl Operator for ExcelWriter {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if let Some(reason) = self.list_unsupported_xls_features().first().filter(|_| !is_xlsx(self, cx)) {
            fail!("{reason}");
        }
        // As in Kettle, the file is opened only after the first row arrives or the input ends.
        let has_rows = cx.peek_input_fields().await?.is_some();
        let empty_file = if has_rows || self.naming.defer_creation { None } else { Some(self.open(cx, 0).await?) };
        write_parts(cx, (self, self), empty_file, if self.append { 0 } else { self.naming.split_every }).await
    }
}

fn is_xlsx(step: &ExcelWriter, cx: &ExecutionContext) -> bool {
    cx.substitute(&step.extension).eq_ignore_ascii_case("xlsx")
}

pub struct WorkbookFile {
    step: ExcelWriter,
    format_settings: FormatSettings,
    sheet: Box<dyn Sheet>,
    file: OutputFile,
    _reservation: OutputReservation,
    /// The position of the first cell of the next row.
    next_position: CellPosition,
    is_header_pending: bool,
    titles: Vec<String>,
    /// Initialized from the first batch.
    columns: Option<Vec<OutputColumn>>,
}

struct OutputColumn {
    cells: CellColumn,
    is_formula: bool,
    /// Cached from the first styled cell.
    style: Option<StyleId>,
    link: Option<TextColumn>,
    comment: Option<TextColumn>,
    author: Option<TextColumn>,
}

impl SplitWriter for ExcelWriter {
    type File = WorkbookFile;

    async fn open(&self, cx: &StepContext, part_index: usize) -> StepResult<WorkbookFile> {
        let name = append_extension(
            build_split_file_stem(cx, &self.filename, &self.naming, part_index)?,
            &cx.substitute(&self.extension),
        );
        let path = cx.files().resolve_url(&name)?;
        let reservation = OutputReservation::new(cx, &path, self.add_to_result)?;
        let step = self.clone();
        let execution_context = ExecutionContext::clone(cx);
        cx.run_blocking(move || WorkbookFile::open(step, &execution_context, &path, reservation)).await
    }

    fn write(file: &mut WorkbookFile, rows: &Batch) -> StepResult<usize> {
        let mut columns = file.columns.take().map_or_else(|| file.bind_columns(rows.fields()), Ok)?;
        let header_row_count = file.write_titles_if(file.is_header_pending)?;
        for row in 0..rows.len() {
            // The first row resolves its style cells, which must be shifted by exactly one row regardless of the batch
            // size.
            if row < 2 {
                file.insert_rows_if_enabled(if row == 0 { 1 } else { rows.len() as u32 - 1 })?;
            }
            for (index, column) in columns.iter_mut().enumerate() {
                let position = CellPosition { column: file.next_position.column + index as u32, ..file.next_position };
                file.write_cell((index, column), position, (rows, row)).with_context(|| format!("cell {position}"))?;
            }
            file.next_position.row += 1;
        }
        file.columns = Some(columns);
        Ok(header_row_count + rows.len())
    }

    fn close(mut file: WorkbookFile) -> StepResult<usize> {
        let line_count = file.write_titles_if(file.is_header_pending)? + file.write_titles_if(file.step.footer)?;
        for (index, column) in (file.next_position.column..).zip(file.columns.iter().flatten()) {
            column.cells.set_width(&mut *file.sheet, index)?;
        }
        let mut out = std::io::BufWriter::new(file.file);
        file.sheet.save(&mut out)?;
        out.into_inner().map_err(|error| error.into_error())?.close().map(|()| line_count)
    }
}

impl WorkbookFile {
    fn open(
        step: ExcelWriter,
        cx: &ExecutionContext,
        path: &FileUrl,
        reservation: OutputReservation,
    ) -> StepResult<Self> {
        let starting_cell = cx.substitute(&step.starting_cell);
        let next_position =
            if starting_cell.is_empty() { CellPosition::default() } else { CellPosition::parse(&starting_cell)?.1 };
        let (sheet, existing_row_count) = open_sheet(&step, cx, path)?;
        let get_title = |spec: &WriterColumn| {
            if spec.title.is_empty() { spec.column.field.to_string() } else { spec.title.clone() }
        };
        let mut workbook_file = Self {
            is_header_pending: step.header && !(step.omit_header && existing_row_count.is_some()),
            titles: step.fields.iter().map(get_title).collect(),
            format_settings: cx.format_settings().clone(),
            file: cx.files().write(path, false)?,
            columns: None,
            _reservation: reservation,
            next_position,
            sheet,
            step,
        };
        if let Some(row_count) = existing_row_count {
            let ExcelWriter { append, offset, empty_rows, existing_cells, .. } = workbook_file.step;
            let Some(row) = if append { row_count } else { next_position.row }.checked_add_signed(offset) else {
                fail!("an offset of {offset} points above the first row");
            };
            workbook_file.next_position.row = row;
            workbook_file.insert_rows_if_enabled(empty_rows.max(0) as u32)?;
            // When existing rows are shifted down, the empty rows end up below the new ones.
            if append || existing_cells == ExistingCells::Overwrite {
                workbook_file.next_position.row += empty_rows.max(0) as u32;
            }
        }
        Ok(workbook_file)
    }

    fn bind_columns(&mut self, input: &Fields) -> StepResult<Vec<OutputColumn>> {
        if self.step.fields.is_empty() {
            self.titles = input.iter_names().map(str::to_owned).collect();
        }
        let bind_column = |(index, title): (usize, &String)| {
            let column_spec = self.step.fields.get(index);
            let source = TextColumn::from_name(
                input,
                column_spec.map_or(title, |spec| &spec.column.field),
                &self.format_settings,
            )?;
            let bind_optional = |get_name: fn(&WriterColumn) -> &str| {
                TextColumn::from_optional_name(input, column_spec.map_or("", get_name), &self.format_settings)
            };
            Ok(OutputColumn {
                cells: CellColumn::new(source, self.step.fit_columns.then_some(title)),
                is_formula: column_spec.is_some_and(|spec| spec.formula),
                style: None,
                link: bind_optional(|spec| &spec.link_field)?,
                comment: bind_optional(|spec| &spec.comment_field)?,
                author: bind_optional(|spec| &spec.author_field)?,
            })
        };
        self.titles.iter().enumerate().map(bind_column).collect()
    }

    fn insert_rows_if_enabled(&mut self, row_count: u32) -> StepResult {
        let should_insert = self.step.existing_cells == ExistingCells::ShiftDown && row_count > 0;
        if should_insert { self.sheet.insert_rows(self.next_position.row, row_count) } else { Ok(()) }
    }

    fn should_apply_style(&self, position: CellPosition) -> bool {
        !(self.step.keep_styles && self.sheet.has_cell(position))
    }

    /// Writes the title row if `is_enabled`, and returns the number of rows written.
    fn write_titles_if(&mut self, is_enabled: bool) -> StepResult<usize> {
        if !is_enabled {
            return Ok(0);
        }
        self.insert_rows_if_enabled(1)?;
        for (index, title) in self.titles.iter().enumerate() {
            let position = CellPosition { column: self.next_position.column + index as u32, ..self.next_position };
            let style_cell = self.step.fields.get(index).map_or("", |spec| &spec.title_style_cell);
            let is_styled = !style_cell.is_empty() && self.should_apply_style(position);
            let style = is_styled.then(|| resolve_style(&mut *self.sheet, style_cell, position, "")).transpose()?;
            self.sheet.set_cell(position, Cell::Text(title.clone()), style)?;
        }
        self.next_position.row += 1;
        self.is_header_pending = false;
        Ok(1)
    }

    fn write_cell(
        &mut self,
        (index, column): (usize, &mut OutputColumn),
        position: CellPosition,
        (rows, row): (&Batch, usize),
    ) -> StepResult {
        let should_apply_style = self.should_apply_style(position);
        if should_apply_style
            && column.style.is_none()
            && let Some(spec) = self.step.fields.get(index)
        {
            let format = if spec.column.format.starts_with("Image") { "" } else { &spec.column.format };
            column.style = Some(resolve_style(&mut *self.sheet, &spec.style_cell, position, format)?);
        }
        let get_text = |source: &TextColumn| source.get_text(rows, row).filter(|text| !text.is_empty());
        let cell = match column.is_formula {
            true => get_text(&column.cells.source)
                .map_or(Cell::Blank, |text| Cell::Formula(text.trim_start_matches('=').to_owned())),
            false => column.cells.build_cell(rows, row)?,
        };
        self.sheet.set_cell(position, cell, column.style.filter(|_| should_apply_style))?;
        if let Some(url) = column.link.as_ref().and_then(get_text) {
            self.sheet.set_link(position, &url, should_apply_style)?;
        }
        if let Some(comment) = column.comment.as_ref().and_then(get_text) {
            self.sheet.set_comment(
                position,
                column.author.as_ref().and_then(get_text).as_deref().unwrap_or(DEFAULT_AUTHOR),
                &comment,
            );
        }
        Ok(())
    }
}

/// Returns the style of the cell that `style_cell` references, or of the cell at `position` if `style_cell` is empty.
fn resolve_style(sheet: &mut dyn Sheet, style_cell: &str, position: CellPosition, format: &str) -> StepResult<StyleId> {
    let (name, position) =
        if style_cell.is_empty() { (String::new(), position) } else { CellPosition::parse(style_cell)? };
    sheet.create_style((&name, position), format)
}

/// Returns the sheet to write, and its row count if it is retained from an existing file.
fn open_sheet(step: &ExcelWriter, cx: &ExecutionContext, path: &FileUrl) -> StepResult<(Box<dyn Sheet>, Option<u32>)> {
    let name = cx.substitute(&step.sheet);
    check_sheet_name(&name)?;
    let should_keep_file = step.if_file_exists == IfExists::Keep && path.try_exists()?;
    let template = (step.use_template && !should_keep_file)
        .then(|| cx.files().resolve_url(&cx.substitute(&step.template)))
        .transpose()?;
    let source = if should_keep_file { Some(path) } else { template.as_ref() };
    let bytes = source.map(|source| cx.files().read(source)).transpose()?;
    let describe_source = || source.unwrap_or(path);
    let is_plain = |spec: &WriterColumn| spec.link_field.is_empty() && spec.comment_field.is_empty();
    let (sheet, existing_row_count): (Box<dyn Sheet>, _) = if !is_xlsx(step, cx) {
        let mut workbook = Xls::open(bytes).with_context(describe_source)?;
        let existing_row_count = select_or_create_sheet(step, cx, &mut workbook, &name)?;
        if step.protect {
            workbook.protect(&password::resolve(&step.password, cx.variables()));
        }
        if step.recalculate {
            workbook.enable_recalculation_on_open();
        }
        (Box::new(workbook), existing_row_count)
    } else if source.is_none() && !step.use_template_sheet && step.fields.iter().all(is_plain) {
        (Box::new(NewXlsx::new(&name)?), None)
    } else {
        let mut workbook = EditedXlsx::open(bytes).with_context(describe_source)?;
        let existing_row_count = select_or_create_sheet(step, cx, &mut workbook, &name)?;
        (Box::new(workbook), existing_row_count)
    };
    Ok((sheet, existing_row_count.filter(|_| should_keep_file)))
}

/// Selects the sheet `name`, creating or replacing it if necessary. Returns its row count if the existing sheet is
/// retained.
fn select_or_create_sheet(
    step: &ExcelWriter,
    cx: &ExecutionContext,
    workbook: &mut dyn Workbook,
    name: &str,
) -> StepResult<Option<u32>> {
    let existing_index = workbook.find_sheet_index(name);
    let index = existing_index.unwrap_or(workbook.list_sheet_names().len());
    let should_keep_sheet = existing_index.is_some() && step.if_sheet_exists == IfExists::Keep;
    let template_name = cx.substitute(&step.template_sheet);
    let should_copy_template = step.use_template_sheet && !should_keep_sheet && !workbook.list_sheet_names().is_empty();
    let template = workbook.find_sheet_index(&template_name).filter(|_| should_copy_template);
    if should_copy_template && template.is_none() {
        fail!("the workbook has no template sheet {template_name:?}, only {:?}", workbook.list_sheet_names());
    }
    if !should_keep_sheet {
        workbook.put_sheet(index, name, template)?;
    }
    workbook.select_sheet(index)?;
    if let Some(template) = template.filter(|template| step.hide_template_sheet && *template != index) {
        workbook.hide_sheet(template);
    }
    if step.make_active {
        workbook.activate_sheet();
    }
    Ok(should_keep_sheet.then(|| workbook.get_row_count()))
}
