//! The query parameters of a paginated list.

use std::ops::Range;

use downstack_engine::RuleError;

const DEFAULT_PAGE_SIZE: u32 = 25;
const MAX_PAGE_SIZE: u32 = 100;

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Pagination {
    /// From 1.
    page: Option<u32>,
    /// 25 by default, and at most 100.
    per_page: Option<u32>,
}

impl Pagination {
    pub fn to_row_range(&self) -> Result<Range<i64>, RuleError> {
        let (page, page_size) = (self.page.unwrap_or(1), self.per_page.unwrap_or(DEFAULT_PAGE_SIZE));
        RuleError::check_range("page", page, 1..=u32::MAX)?;
        RuleError::check_range("per_page", page_size, 1..=MAX_PAGE_SIZE)?;
        Ok(i64::from(page - 1) * i64::from(page_size)..i64::from(page) * i64::from(page_size))
    }
}
