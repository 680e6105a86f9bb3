// The formgrader waits for MathJax 2's "End" signal before it moves to a score box.
MathJax.Hub = {
  Startup: {
    signal: { Interest: (listen) => MathJax.startup.promise.then(() => listen("End")) },
  },
};

document.addEventListener("DOMContentLoaded", () => {
  const review = document.getElementById("needs-review");
  review.addEventListener("change", () => formgrader.flag());
  $(document).ajaxSuccess((event, response, request) => {
    if (request.url.endsWith("/flag")) {
      review.checked = JSON.parse(response.responseText).flagged;
    }
  });
  // Left alone, the formgrader would go on as if a mark had been saved.
  $(document).ajaxError(() => {
    alert("That was not saved. Is `kernelkit mark` still running?");
  });

  // Open at the first written answer, unless there is something to read at the top.
  const written = document.querySelector("[data-mark]");
  if (written && !review.checked && !location.search.includes("index=")) {
    const boxes = [...document.querySelectorAll(".tabbable")];
    const index = boxes.indexOf(document.getElementById(written.dataset.mark));
    history.replaceState(history.state, "", `?index=${index}`);
  }
});
