use samovar_formats::text::{TextColumn, append_extension};
use samovar_formats::workbook::{
    Cell, CellColumn, CellPosition, CellStyle, Font, Sheet, StyleId, Workbook, Xls, check_sheet_name,
};
use samovar_io::OutputFile;
use samovar_runtime::ExecutionContext;
use samovar_shared::password;
use samovar_shared::settings::Choice;
use samovar_shared::steps::output::excel_output::ExcelOutput;
use samovar_shared::steps::output::excel_style::{Alignment, FontName};

use crate::common::output::{OutputReservation, SplitWriter, build_split_file_stem, write_parts};
use crate::prelude::*;

const DEFAULT_NUMBER_FORMAT: &str = "###,###.00";
const DEFAULT_DATE_FORMAT: &str = "m/d/yy h:mm";
const DEFAULT_POINTS: u16 = 10;
const DEFAULT_ROW_HEIGHT: u16 = 255;

impl Operator for ExcelOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let first_file = if self.naming.defer_creation { None } else { Some(self.open(cx, 0).await?) };
        write_parts(cx, (self, self), first_file, self.naming.split_every).await
    }
}

pub struct XlsFile {
    step: ExcelOutput,
    cx: ExecutionContext,
    workbook: Box<Xls>,
    file: OutputFile,
    _reservation: OutputReservation,
    has_header: bool,
    row_index: u32,
    titles: Vec<String>,
    /// Initialized from the first batch.
    columns: Option<Vec<(CellColumn, StyleId)>>,
}

impl SplitWriter for ExcelOutput {
    type File = XlsFile;

    async fn open(&self, cx: &StepContext, part_index: usize) -> StepResult<XlsFile> {
        let name = append_extension(
            build_split_file_stem(cx, &self.filename, &self.naming, part_index)?,
            &cx.substitute(&self.extension),
        );
        let path = cx.files().resolve_url(&name)?;
        if self.create_parent_directory {
            cx.files().create_parent_directory(&path)?;
        }
        let reservation = OutputReservation::new(cx, &path, self.add_to_result)?;
        let step = self.clone();
        let execution_context = ExecutionContext::clone(cx);
        cx.run_blocking(move || XlsFile::open(step, execution_context, &path, reservation)).await
    }

    fn write(file: &mut XlsFile, rows: &Batch) -> StepResult<usize> {
        let mut columns = file.columns.take().map_or_else(|| file.initialize_columns(rows.fields()), Ok)?;
        for row in 0..rows.len() {
            for (index, (column, style)) in columns.iter_mut().enumerate() {
                let position = CellPosition { row: file.row_index, column: index as u32 };
                let cell = match column.build_cell(rows, row).with_context(|| format!("cell {position}"))? {
                    Cell::Blank if file.step.null_is_blank => continue,
                    Cell::Blank | Cell::Boolean(_) => Cell::Text(column.source.get_text(rows, row).unwrap_or_default()),
                    cell => cell,
                };
                file.workbook.set_cell(position, cell, Some(*style)).with_context(|| format!("cell {position}"))?;
            }
            file.row_index += 1;
        }
        file.columns = Some(columns);
        Ok(rows.len())
    }

    fn close(mut file: XlsFile) -> StepResult<usize> {
        if file.step.footer {
            file.write_titles()?;
        }
        for (index, (column, _)) in file.columns.iter().flatten().enumerate() {
            column.set_width(&mut *file.workbook, index as u32)?;
        }
        file.workbook.save(&mut file.file)?;
        file.file.close().map(|()| 0)
    }
}

impl XlsFile {
    fn open(
        step: ExcelOutput,
        cx: ExecutionContext,
        path: &FileUrl,
        reservation: OutputReservation,
    ) -> StepResult<Self> {
        let sheet_name =
            Some(cx.substitute(&step.sheet)).filter(|name| !name.is_empty()).unwrap_or_else(|| "Sheet1".to_owned());
        check_sheet_name(&sheet_name)?;
        let should_append = step.append && path.try_exists()?;
        let template = (step.use_template && !should_append)
            .then(|| cx.files().resolve_url(&cx.substitute(&step.template)))
            .transpose()?;
        let source = if should_append { Some(path) } else { template.as_ref() };
        let bytes = source.map(|source| cx.files().read(source)).transpose()?;
        let mut workbook = Box::new(Xls::open(bytes).with_context(|| source.unwrap_or(path))?);
        let existing_index = workbook.find_sheet_index(&sheet_name);
        let sheet_count = workbook.list_sheet_names().len();
        if existing_index.is_none() {
            workbook.put_sheet(sheet_count, &sheet_name, (step.use_template && sheet_count > 0).then_some(0))?;
        }
        workbook.select_sheet(existing_index.unwrap_or(sheet_count))?;
        if step.protect {
            workbook.protect(&password::resolve(&step.password, cx.variables()));
        }
        Ok(Self {
            // A new sheet always gets a header, regardless of the setting (ExcelOutput.openNewFile).
            has_header: existing_index.is_none() || (step.header && !should_append),
            row_index: workbook.get_row_count(),
            titles: step.fields.iter().map(|column| column.field.to_string()).collect(),
            columns: None,
            file: cx.files().write(path, false)?,
            _reservation: reservation,
            workbook,
            step,
            cx,
        })
    }

    fn initialize_columns(&mut self, input: &Fields) -> StepResult<Vec<(CellColumn, StyleId)>> {
        if self.titles.is_empty() {
            self.titles = input.iter_names().map(str::to_owned).collect();
        }
        if self.has_header {
            self.write_titles()?;
        }
        let appearance = &self.step.style;
        let font =
            Font { colour: appearance.row_colour as u16, ..self.build_font(appearance.row_font, &appearance.row_size) };
        let cell_style = CellStyle { font, background: appearance.row_background as u16, ..CellStyle::default() };
        let mut columns = Vec::new();
        for (index, title) in self.titles.iter().enumerate() {
            let source = TextColumn::from_name(input, title, self.cx.format_settings())?;
            let custom_format =
                self.step.fields.get(index).map(|column| &*column.format).filter(|format| !format.is_empty());
            let format = match source.format().field().kind {
                // Java's pattern letter for AM/PM is `a`.
                ValueType::Date => custom_format
                    .map_or(DEFAULT_DATE_FORMAT.to_owned(), |custom_format| custom_format.replace('a', "AM/PM")),
                kind if kind.is_numeric() => custom_format.unwrap_or(DEFAULT_NUMBER_FORMAT).to_owned(),
                _ => String::new(),
            };
            columns.push((
                CellColumn::new(source, self.step.fit_columns.then_some(title)),
                self.workbook.create_custom_style(&cell_style, &format)?,
            ));
        }
        Ok(columns)
    }

    fn build_font(&self, name: FontName, points: &str) -> Font<'static> {
        let name = match name {
            FontName::Courier => "Courier New",
            FontName::Times => "Times New Roman",
            other => other.label(),
        };
        Font { name, points: self.cx.substitute(points).parse().unwrap_or(DEFAULT_POINTS), ..Font::default() }
    }

    fn write_titles(&mut self) -> StepResult {
        let appearance = &self.step.style;
        let font = Font {
            is_bold: appearance.header_bold,
            is_italic: appearance.header_italic,
            underline: appearance.header_underline as u8,
            colour: appearance.header_colour as u16,
            ..self.build_font(appearance.header_font, &appearance.header_size)
        };
        let alignment = if appearance.header_alignment == Alignment::Left {
            Alignment::General
        } else {
            appearance.header_alignment
        };
        let background = appearance.header_background as u16;
        let rotation = appearance.header_orientation as u8;
        let style = self
            .workbook
            .create_custom_style(&CellStyle { font, background, alignment: alignment as u8, rotation }, "")?;
        for (column, title) in (0..).zip(&self.titles) {
            self.workbook.set_cell(
                CellPosition { row: self.row_index, column },
                Cell::Text(title.clone()),
                Some(style),
            )?;
        }
        if let Ok(height @ 1..) = self.cx.substitute(&appearance.header_height).parse()
            && height != DEFAULT_ROW_HEIGHT
        {
            self.workbook.set_height(self.row_index, height);
        }
        self.row_index += 1;
        Ok(())
    }
}
