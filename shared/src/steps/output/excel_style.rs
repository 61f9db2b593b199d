//! The fonts and colours of Microsoft Excel output.

use crate::steps::prelude::*;

#[derive(Clone, Debug, Settings)]
pub struct ExcelStyle {
    /// The header's font.
    #[setting(xml = "header_font_name")]
    pub header_font: FontName,
    /// The font size in points.
    #[setting(xml = "header_font_size", absent = "10", integer)]
    pub header_size: Templated,
    /// Make the header bold.
    #[setting(xml = "header_font_bold")]
    pub header_bold: bool,
    /// Make the header italic.
    #[setting(xml = "header_font_italic")]
    pub header_italic: bool,
    /// The underline style of the header text.
    #[setting(xml = "header_font_underline")]
    pub header_underline: Underline,
    /// The direction of the header's text.
    #[setting(xml = "header_font_orientation")]
    pub header_orientation: Orientation,
    /// The colour of the header's text.
    #[setting(xml = "header_font_color", new = "black")]
    pub header_colour: Colour,
    /// The background colour of the header.
    #[setting(xml = "header_background_color")]
    pub header_background: Colour,
    /// The header's height, in twentieths of a point.
    #[setting(xml = "header_row_height", new = "255", integer)]
    pub header_height: Templated,
    /// The horizontal alignment of the header text.
    pub header_alignment: Alignment,
    /// An image to insert above the header.
    #[setting(unsupported)]
    pub header_image: FilePath,
    /// The font of the data rows.
    #[setting(xml = "row_font_name")]
    pub row_font: FontName,
    /// The font size in points.
    #[setting(xml = "row_font_size", absent = "10", integer)]
    pub row_size: Templated,
    /// The text colour of the data rows.
    #[setting(xml = "row_font_color", new = "black")]
    pub row_colour: Colour,
    /// The background colour of the data rows.
    #[setting(xml = "row_background_color")]
    pub row_background: Colour,
}

/// The fonts that Kettle offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum FontName {
    #[choice(code = "arial")]
    Arial,
    #[choice(code = "courier")]
    Courier,
    #[choice(code = "tahoma")]
    Tahoma,
    #[choice(code = "times")]
    Times,
}

/// The discriminant is the code in the .xls format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Underline {
    #[choice(code = "no")]
    No = 0,
    #[choice(code = "single")]
    Single = 1,
    #[choice(code = "single_accounting")]
    SingleAccounting = 33,
    #[choice(code = "double")]
    Double = 2,
    #[choice(code = "double_accounting")]
    DoubleAccounting = 34,
}

/// The discriminant is the code in the .xls format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Orientation {
    #[choice(code = "horizontal")]
    Horizontal = 0,
    #[choice(code = "minus_45")]
    Minus45 = 135,
    #[choice(code = "minus_90")]
    Minus90 = 180,
    #[choice(code = "plus_45")]
    Plus45 = 45,
    #[choice(code = "plus_90")]
    Plus90 = 90,
    #[choice(code = "stacked", alias = "vertical")]
    Stacked = 255,
}

/// The discriminant is the code in the .xls format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Alignment {
    #[choice(code = "left")]
    Left = 1,
    #[choice(code = "right")]
    Right = 3,
    #[choice(code = "center")]
    Center = 2,
    #[choice(code = "fill")]
    Fill = 4,
    #[choice(code = "general")]
    General = 0,
    #[choice(code = "justify")]
    Justify = 5,
}

/// The discriminant is the index in Excel's standard palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Colour {
    #[choice(code = "none")]
    None = 0,
    #[choice(code = "black")]
    Black = 8,
    #[choice(code = "white")]
    White = 9,
    #[choice(code = "red")]
    Red = 10,
    #[choice(code = "bright_green")]
    BrightGreen = 11,
    #[choice(code = "blue")]
    Blue = 12,
    #[choice(code = "yellow")]
    Yellow = 13,
    #[choice(code = "pink")]
    Pink = 14,
    #[choice(code = "turquoise", alias = "turqoise")]
    Turquoise = 15,
    #[choice(code = "dark_red")]
    DarkRed = 16,
    #[choice(code = "green")]
    Green = 17,
    #[choice(code = "dark_blue")]
    DarkBlue = 18,
    #[choice(code = "dark_yellow")]
    DarkYellow = 19,
    #[choice(code = "violet")]
    Violet = 20,
    #[choice(code = "teal")]
    Teal = 21,
    #[choice(code = "grey_25pct")]
    Grey25 = 22,
    #[choice(code = "grey_50pct")]
    Grey50 = 23,
    #[choice(code = "periwinklepct")]
    Periwinkle = 24,
    #[choice(code = "plum")]
    Plum = 25,
    #[choice(code = "ivory")]
    Ivory = 26,
    #[choice(code = "light_turquoise")]
    LightTurquoise = 27,
    #[choice(code = "dark_purple")]
    DarkPurple = 28,
    #[choice(code = "coral")]
    Coral = 29,
    #[choice(code = "ocean_blue")]
    OceanBlue = 30,
    #[choice(code = "ice_blue")]
    IceBlue = 31,
    #[choice(code = "sky_blue")]
    SkyBlue = 40,
    #[choice(code = "light_green")]
    LightGreen = 42,
    #[choice(code = "very_light_yellow")]
    VeryLightYellow = 43,
    #[choice(code = "pale_blue")]
    PaleBlue = 44,
    #[choice(code = "rose")]
    Rose = 45,
    #[choice(code = "lavender")]
    Lavender = 46,
    #[choice(code = "tan")]
    Tan = 47,
    #[choice(code = "light_blue")]
    LightBlue = 48,
    #[choice(code = "aqua")]
    Aqua = 49,
    #[choice(code = "lime")]
    Lime = 50,
    #[choice(code = "gold")]
    Gold = 51,
    #[choice(code = "light_orange")]
    LightOrange = 52,
    #[choice(code = "orange")]
    Orange = 53,
    #[choice(code = "blue_grey")]
    BlueGrey = 54,
    #[choice(code = "grey_40pct")]
    Grey40 = 55,
    #[choice(code = "dark_teal")]
    DarkTeal = 56,
    #[choice(code = "sea_green")]
    SeaGreen = 57,
    #[choice(code = "dark_green")]
    DarkGreen = 58,
    #[choice(code = "olive_green")]
    OliveGreen = 59,
    #[choice(code = "brown")]
    Brown = 60,
    #[choice(code = "grey_80pct")]
    Grey80 = 63,
}
