"""Tables of numbers, whatever file they came from.

Text becomes a `Table` through `dialect`, `layout`, `header`, `body` and `shapes`, in that order.
`assembly` makes a recording of any table, with `time_axis`, `spacing` and `timing`.
"""
