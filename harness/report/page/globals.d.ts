import Plot = require("../../../third_party/uplot/uPlot");

declare global {
    const uPlot: typeof Plot;
    type uPlot = Plot;
    namespace uPlot {
        type Axis = Plot.Axis;
        type Options = Plot.Options;
        type Series = Plot.Series;
    }
}
