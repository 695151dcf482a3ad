#pragma once

#include "forecast/calibration.hpp"

namespace peakproof::forecast {

struct Question {
    Plan plan;
    Header header;       ///< Of the modelled history. Its seed is the model's.
    bool worst = false;  ///< Search for the worst timing of the faults, and forecast that.
};

struct Answer {
    Forecast found;               ///< It is among the records too.
    std::vector<Record> records;  ///< A modelled history, which the checks judge as they do a real one.
};

/// `runs` is not empty.
Answer make_forecast(Question question, std::span<const Measured> runs);

/// The verdict on that history, without the search for the load at which a limit gives way.
Verdict likely_verdict(Question question, std::span<const Measured> runs);

}  // namespace peakproof::forecast
